// A process of release 4d470f2 that is still running when the database is migrated. The statements are that
// release's own, with their parameters filled in.
import pg from 'pg';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { migrate } from '../../libs/store/migrate.js';
import { createEmptyDatabase, query } from '../support/postgres.js';
import { loadDatabase } from './fixture.js';

const IN_8_SECONDS = "now() + 8000::float8 * interval '1 millisecond'";

const CLAIM_SESSION = `
  UPDATE session SET epoch = epoch + 1, lease_until = ${IN_8_SECONDS}, claims = claims + 1, activity = NULL
  WHERE id = $1 AND due_at IS NOT NULL AND (lease_until IS NULL OR lease_until <= now())
  RETURNING epoch, (extract(epoch FROM now() - due_at) * 1000)::float8 AS "waitedMs", events, taken, claims, head,
    (SELECT coalesce(json_agg(row ORDER BY seq), '[]') FROM (
      SELECT seq, kind, body, ready FROM inbox WHERE session_id = id AND seq > taken AND kind <> 'handled'
    ) AS row) AS inbox,
    (SELECT coalesce(json_agg(row ORDER BY seq), '[]') FROM (
      SELECT seq, body, hash FROM checkpoint WHERE session_id = id AND seq >= greatest(base, (
        SELECT seq + 1 FROM checkpoint WHERE session_id = id AND seq = 0 AND hash = ''
      ))
    ) AS row) AS checkpoints,
    NOT EXISTS (
      SELECT FROM session AS seen WHERE seen.id = session.id
        AND (seen.epoch + 1, seen.events, seen.taken, seen.head) = (session.epoch, session.events, session.taken, session.head)
    ) AS raced`;

/** The first part of the one statement that writes a checkpoint and all that goes with it. */
const COMMIT_SESSION = `
  UPDATE session SET
    taken = 0, awaiting = NULL, claims = 0, head = coalesce(NULL::int, head), base = coalesce(NULL::int, base),
    lease_until = CASE WHEN true THEN lease_until END, due_at = CASE WHEN true THEN due_at END
  WHERE id = $1 AND epoch = $2 AND lease_until IS NOT NULL AND interrupt <= 0
  RETURNING head, due_at`;

const CLAIM_GATEWAY = `
  INSERT INTO gateway (platform, epoch, lease_until) VALUES ($1, 1, ${IN_8_SECONDS})
  ON CONFLICT (platform) DO UPDATE SET epoch = gateway.epoch + 1, lease_until = excluded.lease_until
  WHERE gateway.lease_until <= now()
  RETURNING epoch`;

const RENEW_GATEWAY = `
  UPDATE gateway SET lease_until = ${IN_8_SECONDS}, heard_at = CASE WHEN true THEN now() ELSE heard_at END
  WHERE platform = $1 AND epoch = $2 AND lease_until > now()
  RETURNING epoch`;

const REFUSAL = /A newer Agate has upgraded this database .* start the newer version/;

async function oldDatabase() {
  const url = await createEmptyDatabase();
  await loadDatabase(url, '/data');
  return url;
}

let url;
let [running, waiting, gateway] = [];

beforeAll(async () => {
  url = await oldDatabase();
  [running, waiting] = await query(url, 'SELECT id FROM session WHERE due_at IS NOT NULL');
  [{ epoch: running.epoch }] = await query(url, CLAIM_SESSION, [running.id]);
  [gateway] = await query(url, CLAIM_GATEWAY, ['telegram']);
  expect(await query(url, COMMIT_SESSION, [running.id, running.epoch])).toHaveLength(1);
  expect(await query(url, RENEW_GATEWAY, ['telegram', gateway.epoch])).toHaveLength(1);
  await query(url, "UPDATE gateway SET lease_until = now() + interval '1 hour'");
  await migrate(url, silentLog);
});

test('an old worker can claim no session, and is told why', async () => {
  await expect(query(url, CLAIM_SESSION, [waiting.id])).rejects.toThrow(REFUSAL);
});

test('an old worker cannot commit the turn that it was running', async () => {
  await expect(query(url, COMMIT_SESSION, [running.id, running.epoch])).rejects.toThrow();
});

test('an old gateway loses its lease, can claim none again, and is told why', async () => {
  expect(await query(url, RENEW_GATEWAY, ['telegram', gateway.epoch])).toEqual([]);
  for (const platform of ['telegram', 'slack']) {
    await expect(query(url, CLAIM_GATEWAY, [platform])).rejects.toThrow(REFUSAL);
  }
});

test('the migration outlives a deadlock with an old process', async () => {
  const busy = await oldDatabase();
  const old = new pg.Client(busy);
  await old.connect();
  onTestFinished(() => old.end());
  // Postgres ends the side that finds the deadlock. That is the migration, unless it looked before there was one.
  await old.query("SET deadlock_timeout = '5s'; BEGIN; SELECT FROM inbox");
  const migrating = migrate(busy, silentLog);
  const waits = () => query(busy, "SELECT FROM pg_locks WHERE NOT granted AND relation = 'inbox'::regclass");
  await vi.waitFor(async () => expect(await waits()).not.toEqual([]), { timeout: 45_000 });
  await old.query('SELECT FROM session; COMMIT').catch(() => old.query('ROLLBACK'));
  await expect(migrating).resolves.toBeUndefined();
});
