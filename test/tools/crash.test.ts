// Real SIGKILLs. Agate has no fault points: a trigger on its receipts holds it still at the chosen moment.
import pg from 'pg';
import { callsOnce } from '../support/bot.js';
import { never, resultsIn, test } from './office.js';

/** Holds the next INSERT or UPDATE of a receipt. The write then `lands` or is lost, and Agate never hears which. */
async function killAtReceipt(s, begin, write, lands) {
  const holder = new pg.Client(s.databaseUrl);
  await holder.connect();
  await holder.query(`
    SELECT pg_advisory_lock(77);
    CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN PERFORM pg_advisory_xact_lock(77); RETURN ${lands ? 'NEW' : 'NULL'}; END';
    CREATE TRIGGER hold BEFORE ${write} ON receipt FOR EACH ROW EXECUTE FUNCTION hold()`);
  try {
    begin();
    const held = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
    await s.until(async () => (await s.sql(held)).length > 0, 'the write of the receipt');
    s.bot.signal('SIGSTOP');
  } finally {
    await holder.end();
  }
  // This waits for the held write to end.
  await s.sql('DROP TRIGGER hold ON receipt');
  await s.bot.kill();
}

const atReceipt = (write, lands) => (s, begin) => killAtReceipt(s, begin, write, lands);

async function duringEffect(s, begin, office) {
  office.tools.pay = never;
  begin();
  await s.until(() => office.count('pay') === 1);
  await s.bot.kill();
}

test.concurrent.for([
  { when: 'before the receipt', kill: atReceipt('INSERT', false), left: [], before: 0, after: 1, told: /^paid$/ },
  {
    when: 'between receipt and dispatch',
    kill: atReceipt('INSERT', true),
    left: ['prepared'],
    before: 0,
    press: 'It did not',
    after: 0,
    told: /did not take effect/,
  },
  {
    when: 'during the effect',
    kill: duringEffect,
    left: ['prepared'],
    before: 1,
    press: 'It happened',
    after: 1,
    told: /took effect/,
  },
  {
    when: 'between effect and commit',
    kill: atReceipt('UPDATE', false),
    left: ['prepared'],
    before: 1,
    press: 'It happened',
    after: 1,
    told: /took effect/,
  },
  {
    when: 'after the commit',
    kill: atReceipt('UPDATE', true),
    left: ['committed'],
    before: 1,
    after: 1,
    told: /^paid$/,
  },
])('SIGKILL $when never runs the effect twice', async (point, { startBot, office, expect }) => {
  const s = await startBot('telegram', {
    process: true,
    config: office.config(),
    main: callsOnce(['office__pay', {}]),
  });
  const place = s.people.asker;
  await point.kill(s, () => s.open('go'), office);
  expect((await s.sql('SELECT state FROM receipt')).map(({ state }) => state)).toEqual(point.left);
  expect(office.count('pay')).toBe(point.before);

  await s.restart('kill');
  if (point.press) {
    const card = await s.card(point.press);
    expect(s.asked('main')).toHaveLength(1);
    s.press(card, point.press);
  }
  await s.sees(place, 'alldone');
  expect(resultsIn(s)).toEqual([expect.stringMatching(point.told)]);
  expect(office.count('pay')).toBe(point.after);
  expect(s.desk()).toHaveLength(point.press ? 1 : 0);
});
