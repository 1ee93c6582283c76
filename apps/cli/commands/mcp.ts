import { once } from 'node:events';
import type { Command } from 'commander';
import { OperatorError } from '../../../libs/core/errors.js';
import { withBoot } from '../boot.js';
import { linesFor } from '../local/lines.js';
import { reserveStdout } from '../local/stdout.js';

function serve({ agent, dir }: { agent?: string; dir?: string }): Promise<void> {
  const output = reserveStdout();
  const stopped = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  return withBoot({ cwd: dir && folderAt(dir), logLevel: 'warn' }, async (boot) => {
    const { serveMcp } = await import('../../mcp/server.js');
    await serveMcp(
      { name: agent, connect: linesFor(boot), redact: boot.redact },
      { input: process.stdin, output, stopped },
    );
  });
}

/** Entered, and not only read, so that the folder's `.env` is kept from the agent as it is in any other command. */
function folderAt(path: string): string {
  try {
    process.chdir(path);
    return process.cwd();
  } catch {
    throw new OperatorError(`--dir is ${path}, which is no folder that can be entered.`);
  }
}

export const define = (command: Command): Command =>
  command
    .description('serve run_agent to an MCP host, over standard input and output')
    .option('--agent <name>', 'the agent that runs')
    .option('--dir <folder>', 'work in this folder, for a host that cannot set one')
    .action(serve);
