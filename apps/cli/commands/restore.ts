import { resolve } from 'node:path';
import type { Command } from 'commander';
import { requireBackup, restore } from '../../../libs/store/backup/restore.js';
import { startCluster } from '../../../libs/store/cluster/cluster.js';
import { type Boot, withBoot } from '../boot.js';
import { reportLeftOut } from '../views/left-out.js';

async function unmigratedDatabase({ config: { state }, log, defer }: Boot): Promise<string> {
  if (state.databaseUrl) return state.databaseUrl;
  const cluster = await startCluster(state, log);
  defer(cluster.stop);
  return cluster.url;
}

export const define = (command: Command): Command =>
  command
    .description('fill a new data folder, or an empty DATABASE_URL, from a backup')
    .argument('<folder>')
    .action((typed: string) =>
      withBoot({ logLevel: 'warn' }, async (boot) => {
        const folder = resolve(typed);
        requireBackup(folder);
        const url = await unmigratedDatabase(boot);
        const restored = await restore(boot.config.state, url, folder, boot.log);
        const { sessions, stopped, dropped, pausedSchedules, leftOut } = restored;
        console.log(
          `Restored. Sessions: ${sessions}. Unfinished, and so stopped: ${stopped}. Unsent parts dropped: ${dropped}.`,
        );
        for (const id of pausedSchedules)
          console.log(`A schedule came due since, and is paused. To go on: agate schedules resume ${id}`);
        reportLeftOut(leftOut);
      }),
    );
