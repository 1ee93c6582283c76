import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { loadConfig } from '../../../libs/config/load.js';
import { catalog } from '../catalog.js';
import { serve } from '../serve.js';

async function offerWizard(): Promise<void> {
  const where = { cwd: process.cwd(), env: process.env };
  if (existsSync((await loadConfig({ ...where, catalog })).file)) return;
  const dialogue = (await import('../init/dialogue.js')).dialogueHere();
  if (!(await dialogue.confirm('There is no agate.yaml here. Set up a bot now?', true))) return;
  await (await import('../init/wizard.js')).runWizard({ ...where, flags: {}, dialogue });
  dialogue.end('Starting. Write to the bot once it is running.');
}

async function start(): Promise<void> {
  if (process.stdin.isTTY && process.stdout.isTTY) await offerWizard();
  await serve({ gateway: true, worker: true });
}

export const define = (command: Command): Command =>
  command.description('run the whole bot in one process').action(start);
