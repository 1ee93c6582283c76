import { callsOnce } from '../support/bot.js';
import { callsThenSays, never, resultsIn, test } from './office.js';

test.concurrent('/stop inside an effect sends it to the desk, and leaves every call with a result', async ({
  startBot,
  office,
  expect,
}) => {
  office.tools.pay = never;
  const main = callsOnce(['office__look', {}], ['office__pay', { n: 1 }], ['office__pay', { n: 2 }]);
  const s = await startBot('telegram', { config: office.config(), main });
  const place = s.open('go');
  await s.until(() => office.count('pay') === 1);
  s.say(place, '!stop');
  await s.sees(place, 'may have taken effect');
  expect((await s.card('It happened')).text).toContain('"n": 1');

  s.say(place, 'and now?');
  await s.sees(place, 'alldone');
  expect(resultsIn(s)).toEqual([
    'seen',
    expect.stringContaining('not known whether'),
    expect.stringContaining('before this call gave a result'),
  ]);
  expect(office.count('pay')).toBe(1);
});

test.concurrent("a server's internal error during an effect goes to the desk", async ({ startBot, office, expect }) => {
  office.tools.pay = () => Promise.reject({ code: -32_603, message: 'upstream timed out' });
  const s = await startBot('telegram', { config: office.config(), main: callsOnce(['office__pay', {}]) });
  s.open('go');
  await s.card('It happened');
  expect(s.asked('main')).toHaveLength(1);
});

test.concurrent('/stop inside a read troubles no reviewer', async ({ startBot, office, expect }) => {
  office.tools.look = never;
  const s = await startBot('telegram', { config: office.config(), main: callsOnce(['office__look', {}]) });
  const place = s.open('go');
  await s.until(() => office.count('look') === 1);
  s.say(place, '!stop');
  await s.sees(place, 'Stopped.');
  await s.settled();
  expect(s.desk()).toEqual([]);
});

test.concurrent('an effect that timed out blocks all others, past expiry and /new, until a person settles it', async ({
  startBot,
  office,
  expect,
}) => {
  office.tools.pay = never;
  const config = office.config({ allow: ['office__*', 'delegate_task'] }, { timeoutSeconds: 4 });
  const s = await startBot('telegram', { config, main: callsThenSays('unsure', ['office__pay', {}]) });
  const place = s.open('go');
  const card = await s.card('It did not');
  await s.sees(place, "can't tell whether office__pay");

  await s.sql('UPDATE review SET remind_at = NULL, expires_at = now()');
  await s.sees(place, 'unsure');
  expect(resultsIn(s)).toEqual([expect.stringContaining('not known whether')]);
  expect(await s.sql('SELECT state FROM receipt')).toEqual([{ state: 'prepared' }]);

  office.tools.pay = () => 'paid';
  s.say(place, '!new');
  await s.sees(place, 'afresh');
  s.main = callsThenSays('blocked', ['office__pay', {}], ['delegate_task', { tasks: ['pay'] }], ['office__look', {}]);
  s.say(place, 'again');
  await s.sees(place, 'blocked');
  const refusal = expect.stringContaining('unknown outcome');
  expect(resultsIn(s)).toEqual([refusal, refusal, 'seen']);
  expect((await s.events('tool_call')).at(-2).rule).toBe('an earlier effect is not settled');
  expect(office.count('pay')).toBe(1);

  s.press(card, 'It did not');
  await s.deskShows('Confirmed as not done');
  s.main = callsThenSays('through', ['office__pay', {}]);
  s.say(place, 'once more');
  await s.sees(place, 'through');
  expect(office.count('pay')).toBe(2);
});
