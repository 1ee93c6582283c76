import type { Command } from 'commander';
import { serve } from '../serve.js';

export const define = (command: Command): Command =>
  command.description('run the whole bot in one process').action(() => serve({ gateway: true, worker: true }));
