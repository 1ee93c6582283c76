import { readdir } from 'node:fs/promises';
import { z } from 'zod';
import type { Log } from '../core/log.js';
import { repeat } from '../core/loops.js';
import { SHIPPED_MIGRATIONS } from './migrate.js';
import { queryRows, sql } from './sql.js';
import type { Store } from './store.js';

const CHECK_EVERY_MS = 2000;

const migrationRow = z.object({ name: z.string() });

/** Prisma has no model for its own table of migrations. */
async function unknownMigration({ prisma }: Store, known: string[]): Promise<string | undefined> {
  const rows = await queryRows(
    prisma,
    migrationRow,
    sql`
    SELECT migration_name AS name FROM _prisma_migrations
    WHERE rolled_back_at IS NULL AND migration_name <> ALL (${known}::text[]) ORDER BY migration_name LIMIT 1`,
  );
  return rows[0]?.name;
}

/**
 * Watches for a newer Agate to migrate the database under this process. It then resolves with the reason why the
 * process has to stop. It resolves with nothing if the signal aborts first.
 */
export async function watchForNewerFormat(store: Store, log: Log, signal: AbortSignal): Promise<string | undefined> {
  // The folder is read only once, since an upgrade may replace it while this process runs.
  const known = await readdir(SHIPPED_MIGRATIONS);
  const found = new AbortController();
  let name: string | undefined;
  const ended = AbortSignal.any([signal, found.signal]);
  await repeat(
    { name: "check the database's format", everyMs: CHECK_EVERY_MS, isChore: true, log, signal: ended },
    async () => {
      name = await unknownMigration(store, known);
      if (name !== undefined) found.abort();
    },
  ).done;
  if (name === undefined) return undefined;
  return `A newer Agate has upgraded the database, with the migration ${name}. This process is too old for it and stops. Start the newer version in its place, which goes on with the unfinished work.`;
}
