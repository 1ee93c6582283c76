// Turns that wait for a tool's lock.
import { expect } from 'vitest';
import { gate, promptOf, toolResults } from '../support/bot.js';
import { resultsIn, test } from '../tools/office.js';

const EVERYONE = [{ chat: 'telegram:dm', users: '*' }];

/** Answers "pay N" by paying N, and anything else at once. */
function main(request) {
  const [, n] = /pay (\d+)/.exec(promptOf(request)) ?? [];
  if (n === undefined || toolResults(request).length > 0) return { text: 'alldone' };
  return { toolCalls: [{ name: 'office__pay', input: { n: Number(n) } }] };
}

const parked = async (s) => (await s.sql(`SELECT FROM turn WHERE state = 'waiting' AND waiting_for = 'lock'`)).length;

/** Has these users pay, one after another, and waits until each is parked. */
async function queueUp(s, users) {
  for (const user of users) {
    const before = await parked(s);
    s.open(`pay ${user}`, user);
    await s.until(async () => (await parked(s)) > before, `user ${user} to be parked`);
  }
}

test('they hold no lane, can be stopped, and are served one at a time in order', async ({ startBot, office }) => {
  const slow = gate();
  let [atOnce, mostAtOnce] = [0, 0];
  office.tools.pay = async () => {
    mostAtOnce = Math.max(mostAtOnce, ++atOnce);
    await slow.after();
    atOnce--;
    return 'paid';
  };
  const s = await startBot('telegram', {
    main,
    config: { ...office.config(), bindings: EVERYONE, lanes: { global: 2 } },
  });
  s.open('pay 1', 1);
  await s.until(() => office.count('pay') === 1);
  await queueUp(s, [2, 3, 4, 5, 6]);
  await s.sees(s.open('a plain question', 9), 'alldone');

  s.say(3, '!status');
  await s.sees(3, 'Waiting for a tool');
  s.say(2, '!stop');
  await s.sees(2, 'Stopped');
  // With no alarm to fall back on, only being called by the one before gets them going.
  await s.sql(`UPDATE session SET wake_at = now() + interval '1 hour' WHERE wake_at IS NOT NULL`);
  slow.open();
  for (const user of [1, 3, 4, 5, 6]) await s.sees(user, 'alldone');
  await s.settled();
  expect(office.calls.map(({ args }) => args.n)).toEqual([1, 3, 4, 5, 6]);
  expect(mostAtOnce).toBe(1);
  expect(await s.sql('SELECT FROM resource_lock')).toEqual([]);
});

test("a server's `concurrency` lets that many effects run, and a wait has an end", async ({ startBot, office }) => {
  const slow = gate();
  office.tools.pay = () => slow.after('paid');
  const config = { ...office.config(undefined, { concurrency: 2 }), bindings: EVERYONE };
  const s = await startBot('telegram', { main, config });
  for (const user of [1, 2]) s.open(`pay ${user}`, user);
  await s.until(() => office.count('pay') === 2);
  await queueUp(s, [3, 4]);

  await s.sql(`UPDATE session SET line_since = now() - interval '11 minutes' WHERE chat = '3'`);
  await s.sees(3, 'alldone');
  expect(resultsIn(s)).toEqual([expect.stringContaining('kept what this call needs for too long')]);
  slow.open();
  await s.sees(4, 'alldone');
  expect(office.calls.map(({ args }) => args.n).sort()).toEqual([1, 2, 4]);
});

test('losing the database again and again gives none of them up', async ({ startBot, office }) => {
  const slow = gate();
  office.tools.pay = () => slow.after('paid');
  let cuts = 0;
  const s = await startBot('telegram', { main, config: { ...office.config(), bindings: EVERYONE } });
  s.open('pay 1', 1);
  await s.until(() => office.count('pay') === 1);
  // Each try to join the line ends as it would if Postgres were shut down at that moment.
  await s.sql(`
    CREATE FUNCTION shut_down() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';
    CREATE TRIGGER shut_down BEFORE UPDATE OF line ON session FOR EACH ROW WHEN (NEW.line IS NOT NULL)
      EXECUTE FUNCTION shut_down()`);
  for (const user of [2, 3]) s.open(`pay ${user}`, user);
  await s.until(async () => {
    [{ cuts }] = await s.sql(`SELECT coalesce(min(epoch), 0) AS cuts FROM session WHERE chat <> '1'`);
    return cuts > 7;
  }, 'seven cuts of each turn');
  await s.sql('DROP TRIGGER shut_down ON session');

  slow.open();
  for (const user of [1, 2, 3]) await s.sees(user, 'alldone');
  expect(office.count('pay')).toBe(3);
});
