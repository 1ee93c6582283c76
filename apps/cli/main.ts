#!/usr/bin/env node
import { Command } from 'commander';
import { OperatorError } from '../../libs/core/errors.js';

// Each command loads its own code, so that none pays for another's imports.

const program = new Command('agate')
  .description('An AI agent for Slack, Discord and Telegram whose every answer is checked before it is sent.')
  .showHelpAfterError('Run `agate --help` to see the commands.');

const serving = (gateway: boolean, worker: boolean) => async (): Promise<void> =>
  (await import('./serve.js')).serve({ gateway, worker });

program.command('start').description('run the whole bot in one process').action(serving(true, true));
program.command('gateway').description("run a fleet's connections to the messengers").action(serving(true, false));
program.command('worker').description("run a fleet's turns").action(serving(false, true));

program
  .command('setup')
  .description('install the programs that are missing: Postgres and bubblewrap')
  .option('-y, --yes', 'do not ask first')
  .option('--redis', 'install Redis too')
  .action(async (options) => (await import('./setup.js')).setup(options));

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof OperatorError ? error.message : error instanceof Error ? error.stack : error);
  process.exitCode = 1;
}
// An SDK or a hook may have left a socket or a timer open.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
