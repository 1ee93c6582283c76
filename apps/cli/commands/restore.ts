import { resolve } from 'node:path';
import type { Command } from 'commander';
import { closeReview } from '../../../libs/review/decide.js';
import { requireBackup, restore } from '../../../libs/store/backup/restore.js';
import { startCluster } from '../../../libs/store/cluster/cluster.js';
import { listReviews } from '../../../libs/store/reviews.js';
import { openStore } from '../../../libs/store/store.js';
import { type Boot, reachServer, withBoot } from '../boot.js';
import { reportLeftOut } from '../views/left-out.js';

async function unmigratedDatabase(boot: Boot): Promise<string> {
  const { state } = boot.config;
  if (state.databaseUrl) return reachServer(boot, state.databaseUrl);
  const cluster = await startCluster(state, boot.log);
  boot.defer(cluster.stop);
  return cluster.url;
}

/** Their turns are stopped, so no decision could take effect. Uncertain effects and samples stay open. */
async function withdrawReviews({ log, defer }: Boot, url: string): Promise<void> {
  const store = openStore(url, log);
  defer(store.close);
  const by = { id: 'local:restore', name: 'a restore' };
  for (const review of await listReviews(store, { decided: false })) {
    const { kind } = review.item.subject;
    if (kind === 'answer' || kind === 'question' || kind === 'tool')
      await closeReview(store, review, { action: 'withdraw', by });
  }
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
        await withdrawReviews(boot, url);
        const { sessions, stopped, dropped, pausedSchedules, leftOut } = restored;
        console.log(
          `Restored. Sessions: ${sessions}. Unfinished, and so stopped: ${stopped}. Unsent parts dropped: ${dropped}.`,
        );
        for (const id of pausedSchedules)
          console.log(`A schedule came due since, and is paused. To go on: agate schedules resume ${id}`);
        reportLeftOut(leftOut);
      }),
    );
