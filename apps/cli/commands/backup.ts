import { resolve } from 'node:path';
import type { Command } from 'commander';
import { backUp } from '../../../libs/store/backup/backup.js';
import { openDatabase, withBoot } from '../boot.js';
import { reportLeftOut } from '../views/left-out.js';
import { requireData } from '../with-store.js';

export const define = (command: Command): Command =>
  command
    .description('copy the database and the workspaces into a new folder; Agate may be running')
    .argument('<folder>')
    .action((folder: string) =>
      withBoot({ logLevel: 'warn' }, async (boot) => {
        const { state } = boot.config;
        await requireData(state);
        const leftOut = await backUp(state, (await openDatabase(boot, 'borrow')).url, resolve(folder));
        console.log(`Backed up to ${resolve(folder)}. It holds every conversation, so keep it private.`);
        reportLeftOut(leftOut);
      }),
    );
