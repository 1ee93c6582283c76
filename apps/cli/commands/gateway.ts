import type { Command } from 'commander';
import { serve } from '../serve.js';

export const define = (command: Command): Command =>
  command
    .description("run a fleet's connections to the messengers")
    .action(() => serve({ gateway: true, worker: false }));
