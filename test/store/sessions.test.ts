import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ORIGIN } from '../../libs/agent/chain.js';
import { silentLog } from '../../libs/core/log.js';
import { claimSession, commitSession, excuseClaim } from '../../libs/store/sessions.js';
import { openStore } from '../../libs/store/store.js';
import { nothingToWrite } from '../../libs/turns/draft.js';
import { createDatabase, query } from '../support/postgres.js';

const asker = { person: { id: '1', name: 'A' }, address: { platform: 'telegram', chat: '1' }, dm: true };
const body = JSON.stringify({ asker, sentAt: '', text: '', trigger: { kind: 'chat' } });

const arrive = (seq) => `
  UPDATE session SET events = ${seq};
  INSERT INTO inbox (session_id, seq, platform, source, chat, message_id, author_id, kind, body, ready, busy)
  VALUES ('s', ${seq}, 'telegram', 'bot', '1', '${seq}', '1', 'message', '${body}', true, false)`;

test('a claim that had to wait for an arrival reads that arrival too', async () => {
  const url = await createDatabase();
  const [store, gateway] = [openStore(url, silentLog), new pg.Client(url)];
  await gateway.connect();
  onTestFinished(() => Promise.all([store.close(), gateway.end()]));
  await gateway.query(`INSERT INTO session (id, platform, chat, due_at) VALUES ('s', 'telegram', '1', now())`);
  await gateway.query(arrive(1));

  await gateway.query(`BEGIN; ${arrive(2)}`);
  const claiming = claimSession(store, 's', { ttlMs: 8000 }, ORIGIN);
  const blocked = 'SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))';
  await vi.waitFor(async () => expect((await gateway.query(blocked)).rowCount).toBe(1), { timeout: 30_000 });
  await gateway.query('COMMIT');

  const { snapshot } = await claiming;
  expect(snapshot).toMatchObject({ events: 2, inbox: [{ seq: 1 }, { seq: 2 }] });
  expect(await claimSession(store, 's', { ttlMs: 8000 }, ORIGIN)).toBeUndefined();
});

test('a session that is handed over can be claimed again, and the first claim does not count', async () => {
  const url = await createDatabase();
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  await query(url, `INSERT INTO session (id, platform, chat, due_at) VALUES ('s', 'telegram', '1', now())`);

  await excuseClaim(store, (await claimSession(store, 's', { ttlMs: 600_000 }, ORIGIN)).lease);

  const { snapshot } = await vi.waitUntil(() => claimSession(store, 's', { ttlMs: 8000 }, ORIGIN), { timeout: 30_000 });
  expect(snapshot.attempts).toBe(1);
});

test('progress clears the deaths that count against a turn, and being parked does not', async () => {
  const url = await createDatabase();
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  async function afterThreeDeaths(id, how) {
    await query(
      url,
      `INSERT INTO session (id, platform, chat, due_at, attempts) VALUES ('${id}', 'slack', '', now(), 3)`,
    );
    const { lease } = await claimSession(store, id, { ttlMs: 600_000 }, ORIGIN);
    const nothing = { ...nothingToWrite(), taken: 0, deferred: [], seenInterrupt: 0, turns: [], isParked: false };
    await commitSession(store, lease, { ...nothing, ...how });
    return (await store.prisma.session.findUnique({ where: { id } })).attempts;
  }
  const release = { seenEvents: 0, more: false };

  expect(await afterThreeDeaths('ended', { release })).toBe(0);
  expect(await afterThreeDeaths('parked', { release, isParked: true })).toBe(3);
  // The claim goes on after a checkpoint, so it counts if its worker dies.
  expect(await afterThreeDeaths('checkpointed', {})).toBe(1);
});
