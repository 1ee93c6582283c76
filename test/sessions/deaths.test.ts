// What counts against a turn, and what becomes of the turns of a worker that has died.
import { expect } from 'vitest';
import { gate, promptOf, test } from '../support/bot.js';

const EVERYONE = [{ chat: 'telegram:dm', users: '*' }];

test('a worker runs one suspect at a time, beside any number of other turns', async ({ startBot }) => {
  const slow = gate();
  const main = (request) =>
    promptOf(request).includes('suspect') ? slow.after({ text: 'cleared' }) : { text: 'fine' };
  const s = await startBot('telegram', { main, config: { bindings: EVERYONE } });
  const suspects = [1, 2, 3];
  for (const user of suspects) await s.sees(s.open('hello', user), 'fine');
  await s.settled();
  await s.sql('UPDATE session SET attempts = 2');

  for (const user of suspects) s.say(user, 'suspect');
  await s.until(async () => (await s.sql('SELECT FROM session WHERE due_at IS NOT NULL')).length === 3);
  await s.sees(s.open('hello', 9), 'fine');
  await s.until(() => s.model.inFlight > 0);
  // If this worker died now, it would count against only one of them.
  const attempts = await s.sql(`SELECT attempts FROM session WHERE chat <> '9' ORDER BY attempts`);
  expect(attempts).toEqual([{ attempts: 2 }, { attempts: 2 }, { attempts: 3 }]);

  slow.open();
  for (const user of suspects) await s.sees(user, 'cleared');
});

test('a turn that fails by its own fault is given up', async ({ startBot }) => {
  const s = await startBot();
  await s.sql(`
    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''refused''; END';
    CREATE TRIGGER refuse BEFORE INSERT ON outbox FOR EACH ROW WHEN (NEW.is_answer) EXECUTE FUNCTION refuse()`);
  await s.sees(s.open('hello'), 'went wrong on my side');
  expect(s.asked('main')).toHaveLength(5);
});

test('a turn that finds the disk full waits for room, and is not paid for again', async ({ startBot }) => {
  const s = await startBot();
  await s.sql(`
    CREATE SEQUENCE tries;
    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN IF nextval(''tries'') <= 3 THEN RAISE disk_full; END IF; RETURN NEW; END';
    CREATE TRIGGER refuse BEFORE INSERT ON outbox FOR EACH ROW WHEN (NEW.is_answer) EXECUTE FUNCTION refuse()`);
  expect(await s.sees(s.open('hello'), 'answer')).toContain('answer1');
  expect(s.asked('main')).toHaveLength(1);
});

test("a dead worker's turns go on before their leases have run out", async ({ startBot }) => {
  const main = (_, n) => (n === 1 ? new Promise(() => {}) : { text: 'alldone' });
  const s = await startBot('telegram', { main, start: false });
  const doomed = s.spawn(['worker']);
  s.spawn(['gateway']);
  await s.until(s.server.connected);
  const place = s.open('hello');
  await s.until(() => s.asked('main').length === 1);
  await doomed.kill();
  await s.sql(`UPDATE session SET lease_until = now() + interval '1 hour'`);
  s.spawn(['worker']);
  await s.sees(place, 'alldone');
});
