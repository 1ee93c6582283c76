import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { StateConfig } from '../../config/config.js';
import { makeDataFolder } from '../../config/folders.js';
import { messageOf, OperatorError } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { connect, explainFailure } from '../connection/connect.js';
import { ensureSchema, migrateRestored, RESTORING } from '../migrate.js';
import { openStore } from '../store.js';
import { DUMP } from './backup.js';
import { copyFolders, type LeftOut } from './copy.js';
import { loadDump } from './load-dump.js';
import { type SetAside, setAsideUnfinished } from './set-aside.js';

export interface Restored extends SetAside {
  leftOut: LeftOut[];
}

export function requireBackup(folder: string): void {
  if (!existsSync(join(folder, DUMP)))
    throw new OperatorError(`${folder} has no ${DUMP}, so it is not a folder that \`agate backup\` made.`);
}

/** Fills an empty schema. Until all of it is done, a marker keeps Agate from starting there. */
export async function restore(state: StateConfig, url: string, folder: string, log: Log): Promise<Restored> {
  const client = await connect(url).catch(explainFailure);
  try {
    if ((await client.query('SELECT FROM pg_tables WHERE schemaname = current_schema()')).rowCount) {
      throw new OperatorError(
        'The database is not empty, and was not changed. Restore into a new data folder or a new database.',
      );
    }
    await ensureSchema(client, url);
    await client.query(`CREATE TABLE ${RESTORING} ()`);
    await loadDump(state, url, join(folder, DUMP)).catch(async (error: unknown) => {
      await client.query(`DROP TABLE ${RESTORING}`);
      throw error;
    });
    await migrateRestored(url, log);
    // With DATABASE_URL there may be nothing to copy, and the copy reports a folder that cannot be made.
    await makeDataFolder(state.dataDir).catch(() => {});
    const leftOut = await copyFolders(folder, state.dataDir).catch((cause: unknown) => {
      throw new OperatorError(
        `The files were not copied: ${messageOf(cause)}\nPut that right, and restore into a new data folder or a new database.`,
        { cause },
      );
    });

    const store = openStore(url, log);
    const setAside = await setAsideUnfinished(store).finally(store.close);
    await client.query(`DROP TABLE ${RESTORING}; ANALYZE`);
    return { ...setAside, leftOut };
  } finally {
    await client.end();
  }
}
