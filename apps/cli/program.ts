import { readdirSync } from 'node:fs';
import { parse } from 'node:path';
import { Command } from 'commander';
import { packageVersion } from '../../libs/core/package.js';

interface Subcommand {
  define(command: Command): Command;
}

/** Each file in commands/ is the subcommand of that name. Only the one that is `wanted` is loaded, if there is one. */
export async function createProgram(wanted?: string): Promise<Command> {
  const program = new Command('agate')
    .description('An AI agent for Slack, Discord and Telegram whose every answer is checked before it is sent.')
    .version(packageVersion(), '--version', 'print the version')
    .showHelpAfterError('Add --help to see how it is used.');
  if (wanted === '--version') return program;
  const files = readdirSync(new URL('commands', import.meta.url)).filter((file) => /^\w+\.[jt]s$/.test(file));
  const names = files.map((file) => parse(file).name);
  for (const name of wanted && names.includes(wanted) ? [wanted] : names) {
    const { define }: Subcommand = await import(`./commands/${name}.js`);
    define(program.command(name));
  }
  return program;
}
