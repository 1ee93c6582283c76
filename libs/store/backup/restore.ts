import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { StateConfig } from '../../config/config.js';
import { makeDataFolder } from '../../config/folders.js';
import { messageOf, OperatorError } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { connect, migrateRestored, RESTORING } from '../migrate.js';
import { DUMP } from './backup.js';
import { copyFolders, type LeftOut } from './copy.js';
import { runClient } from './programs.js';

export interface Restored {
  sessions: number;
  /** Sessions whose work was under way or waiting. */
  stopped: number;
  /** Replies and cards that had not been sent. */
  dropped: number;
  pausedSchedules: string[];
  leftOut: LeftOut[];
}

/**
 * Whatever was unfinished at the backup may have been finished since, so none of it goes on. Each such session gets a
 * /stop, which tells its asker and sends any effect in doubt to the desk.
 */
const SET_ASIDE = `
  WITH dropped AS (
    UPDATE outbox SET state = 'failed', problem = '"It was unsent in a backup that has been restored."'
    WHERE state IN ('pending', 'sending') RETURNING id
  ), undelivered AS (
    UPDATE turn SET delivery = 'failed' WHERE delivery = 'pending'
  ), unfetched AS (
    UPDATE inbox SET ready = true WHERE NOT ready RETURNING session_id
  ), stopped AS (
    UPDATE session SET events = events + 1, interrupt = events + 1, due_at = now(), lease_until = NULL, attempts = 0
    WHERE due_at IS NOT NULL
      OR id IN (SELECT session_id FROM turn WHERE state <> 'ended' UNION SELECT session_id FROM unfetched)
    RETURNING id, events, platform, chat
  ), stops AS (
    INSERT INTO inbox (session_id, seq, platform, source, chat, message_id, author_id, kind, body, ready, busy)
    SELECT id, events, platform, 'restore', chat, id || ' ' || events, '', 'stop', $1, true, false FROM stopped
  ), paused AS (
    UPDATE schedule SET paused = true WHERE next_at <= now() AND NOT paused RETURNING id
  ), deaf AS (
    UPDATE gateway SET lease_until = now(), restored_at = now()
  ), signed_out AS (
    DELETE FROM console_token
  )
  SELECT (SELECT count(*)::int FROM session WHERE chat <> '') AS sessions, (SELECT count(*)::int FROM stopped) AS stopped,
    (SELECT count(*)::int FROM dropped) AS dropped, ARRAY(SELECT id FROM paused) AS "pausedSchedules"`;

const BY_THE_RESTORE = {
  asker: { person: { id: 'restore', name: 'a restore' }, address: { platform: 'local', chat: 'restore' }, dm: false },
  text: '',
  trigger: { kind: 'chat' },
};

export function requireBackup(folder: string): void {
  if (!existsSync(join(folder, DUMP)))
    throw new OperatorError(`${folder} has no ${DUMP}, so it is not a folder that \`agate backup\` made.`);
}

/** Fills an empty database. Until all of it is done, a marker keeps Agate from starting there. */
export async function restore(state: StateConfig, url: string, folder: string, log: Log): Promise<Restored> {
  const client = await connect(url);
  try {
    if ((await client.query("SELECT FROM pg_tables WHERE schemaname = 'public'")).rowCount) {
      throw new OperatorError(
        'The database is not empty, and was not changed. Restore into a new data folder or a new database.',
      );
    }
    await client.query(`CREATE TABLE ${RESTORING} ()`);
    await runClient(state, 'pg_restore', url, ['--single-transaction', join(folder, DUMP)]).catch(
      async (error: unknown) => {
        await client.query(`DROP TABLE ${RESTORING}`);
        throw error;
      },
    );
    await migrateRestored(url, log);
    // With DATABASE_URL there may be nothing to copy, and the copy reports a folder that cannot be made.
    await makeDataFolder(state.dataDir).catch(() => {});
    const leftOut = await copyFolders(folder, state.dataDir).catch((cause: unknown) => {
      throw new OperatorError(
        `The files were not copied: ${messageOf(cause)}\nPut that right, and restore into a new data folder or a new database.`,
        { cause },
      );
    });

    const { rows } = await client.query<Omit<Restored, 'leftOut'>>(SET_ASIDE, [
      JSON.stringify({ ...BY_THE_RESTORE, sentAt: new Date() }),
    ]);
    if (!rows[0]) throw new Error('Restoring gave no result');
    await client.query(`DROP TABLE ${RESTORING}; ANALYZE`);
    return { ...rows[0], leftOut };
  } finally {
    await client.end();
  }
}
