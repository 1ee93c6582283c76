import type { StateConfig } from '../../libs/config/config.js';
import { OperatorError } from '../../libs/core/errors.js';
import { majorOf } from '../../libs/store/cluster/layout.js';
import type { Store } from '../../libs/store/store.js';
import { type Boot, openDatabase, withBoot } from './boot.js';
import { show } from './output.js';

class NoDatabase extends OperatorError {}

/** A command in the wrong folder would otherwise create an empty database, and report on that. */
export async function requireData({ databaseUrl, dataDir }: StateConfig): Promise<void> {
  // Opening a folder that cannot be read says what is wrong with it.
  if (databaseUrl !== undefined || (await majorOf(dataDir).catch(() => 'unreadable'))) return;
  throw new NoDatabase(
    `There is no database yet in ${dataDir}. Run this in the folder where Agate runs, or set AGATE_DATA_DIR or DATABASE_URL as it is set there.`,
  );
}

type OnStore<T> = (store: Store, boot: Boot) => Promise<T>;

async function runOnStore<T>(boot: Boot, run: OnStore<T>): Promise<T> {
  const { openStore } = await import('../../libs/store/store.js');
  const store = openStore((await openDatabase(boot, 'borrow')).url, boot.log);
  boot.defer(store.close);
  await (await import('../../libs/turns/memberships.js')).refreshMemberships({ config: boot.config, store });
  return run(store, boot);
}

/** Runs a short command on the database, beside a running Agate or without one. */
export const withStore = <T>(run: OnStore<T>): Promise<T> =>
  withBoot({ logLevel: 'warn' }, async (boot) => {
    await requireData(boot.config.state);
    return runOnStore(boot, run);
  });

/** Shows a list. Before the first start it is empty, and standard error says where it was looked for. */
export const showList = <T>(
  options: { json?: boolean },
  read: (store: Store) => Promise<T[]>,
  asText: (items: T[]) => string,
): Promise<void> =>
  withStore(async (store) => show(options, await read(store), asText)).catch((error: unknown) => {
    if (!(error instanceof NoDatabase)) throw error;
    console.error(error.message);
    if (options.json) console.log('[]');
  });

/** As `withStore`, for a command that makes sense before the first start. */
export const withStoreOrNew = <T>(run: OnStore<T>): Promise<T> =>
  withBoot({ logLevel: 'warn' }, (boot) => runOnStore(boot, run));
