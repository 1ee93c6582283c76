import { describe, expect, onTestFinished, vi } from 'vitest';
import { startModel } from '../fakes/model/server.js';
import { gate, numbered, PLATFORMS, promptOf, test, verdict } from '../support/bot.js';

const OVERLOADED = { status: 529, message: 'raw-provider-text' };
const EVERYONE = [{ chat: 'telegram:dm', users: '*' }];
const modelsWith = (more) => ({ models: { main: 'anthropic/main', judge: 'anthropic/judge', ...more } });
const limited = (seconds) => ({ status: 429, headers: { 'retry-after': String(seconds) } });

const parked = (s, count = 1) =>
  s.until(
    async () =>
      (
        await s.sql(`
          SELECT FROM turn JOIN session ON session.id = session_id WHERE waiting_for = 'provider' AND due_at IS NULL`)
      ).length === count,
    `${count} parked turns`,
  );

/** Ends every pause, and wakes the turn that has waited longest. */
const letTimePass = (s) =>
  s.sql(`
    UPDATE model_pause SET until = now();
    UPDATE session SET wake_at = now() WHERE id = (SELECT id FROM session WHERE line IS NOT NULL ORDER BY line_since LIMIT 1)`);

const prolong = (s) =>
  s.sql(`
    UPDATE model_pause SET until = now() + interval '5 minutes', early_trial_at = now() + interval '5 minutes'
    RETURNING failures`);

const callsTo = (s, model) => s.model.requests.filter((request) => request.model === model).length;

test.concurrent.for(PLATFORMS)(
  'on %s, a turn rides out an outage, and says once that it is slow',
  async (platform, { startBot, expect }) => {
    const s = await startBot(platform, { main: () => limited(60) });
    const place = s.open('hello');
    await s.sees(place, 'will take longer');
    await parked(s);
    await letTimePass(s);
    await s.until(() => s.asked('main').length === 2);
    await parked(s);

    s.main = () => ({ text: 'alldone' });
    await letTimePass(s);
    await s.sees(place, 'alldone');
    await s.settled();
    expect(s.count(place, 'will take longer')).toBe(1);
    expect(await s.sql('SELECT FROM model_pause')).toEqual([]);
  },
);

test('a short outage is ridden out with no help', async ({ startBot }) => {
  const s = await startBot('telegram', { main: (_, n) => (n <= 3 ? OVERLOADED : { text: 'alldone' }) });
  const place = s.open('hello');
  await s.sees(place, 'alldone');
  await s.settled();
  expect([s.count(place, 'alldone'), s.count(place, "couldn't")]).toEqual([1, 0]);
});

test('one Retry-After holds back every turn, without a lane, and they go on in order', async ({ startBot }) => {
  const s = await startBot('telegram', {
    main: () => limited(300),
    config: { bindings: EVERYONE, lanes: { global: 1 } },
  });
  for (const user of [1, 2, 3, 4]) {
    s.open(`from user${user}`, user);
    await parked(s, user);
  }
  expect(s.asked('main')).toHaveLength(1);
  expect(await s.sql(`SELECT FROM session WHERE wake_at < now() + interval '200 seconds'`)).toEqual([]);

  s.say(2, '!stop');
  await s.sees(2, 'Stopped');
  await s.restart();
  s.main = numbered;
  await letTimePass(s);
  await s.sees(4, 'answer4');
  await s.settled();
  expect(s.asked('main').map((request) => /user(\d)/.exec(promptOf(request))[1])).toEqual(['1', '1', '3', '4']);
});

test('while the main model is paused, turns go straight to the fallback, but not after a refusal', async ({
  startBot,
}) => {
  const s = await startBot('telegram', {
    main: ({ model }) => (model === 'main' ? limited(300) : { text: 'from the spare' }),
    config: { ...modelsWith({ fallbacks: ['anthropic/spare'] }), bindings: EVERYONE },
  });
  for (const user of [1, 2, 3]) await s.sees(s.open('hello', user), 'from the spare');
  expect([callsTo(s, 'main'), callsTo(s, 'spare')]).toEqual([1, 3]);
  s.say(1, '!why');
  await s.sees(1, 'anthropic/spare');

  s.main = ({ model }) => (model === 'main' ? { stop: 'refusal' } : { text: 'from the spare' });
  await letTimePass(s);
  await s.sees(s.open('something else', 4), 'declined');
  expect([callsTo(s, 'main'), callsTo(s, 'spare')]).toEqual([2, 3]);
  expect(await s.sql('SELECT FROM model_pause')).toEqual([]);
});

test('a request that always fails keeps nobody else from the model, but two in a row do', async ({ startBot }) => {
  const main = (request) => (promptOf(request).includes('poison') ? { status: 500 } : { text: 'alldone' });
  const s = await startBot('telegram', { main, config: { bindings: EVERYONE } });
  s.open('poison', 1);
  await parked(s);
  expect(await prolong(s)).toEqual([{ failures: 0 }]);
  await s.sees(s.open('hello', 2), 'alldone');

  // The success has woken it, and it fails again.
  await s.until(() => s.asked('main').length >= 5);
  await parked(s);
  expect(await prolong(s)).toEqual([]);

  for (const user of [3, 4]) {
    s.open('poison', user);
    await parked(s, user - 1);
  }
  expect(await prolong(s)).toEqual([{ failures: 1 }]);
  s.open('held back', 5);
  await parked(s, 4);
  expect(s.asked('main').map(promptOf).join()).not.toContain('held back');
});

test('a new turn does not sit out a pause whose outage is over, unless it has a fallback', async ({ startBot }) => {
  const pause = `INSERT INTO model_pause VALUES ('anthropic/main', 30, now() + interval '5 minutes')`;
  const s = await startBot('telegram', { main: () => ({ text: 'alldone' }) });
  await s.sql(pause);
  await s.sees(s.open('hello'), 'alldone');
  expect(await s.sql('SELECT FROM model_pause')).toEqual([]);

  const spare = await startBot('telegram', { config: modelsWith({ fallbacks: ['anthropic/spare'] }) });
  await spare.sql(pause);
  await spare.sees(spare.open('hello'), 'answer1');
  expect([callsTo(spare, 'main'), callsTo(spare, 'spare')]).toEqual([0, 1]);
});

test('many turns that fail together count as one failure', async ({ startBot }) => {
  const together = gate();
  const s = await startBot('telegram', { main: () => together.after(OVERLOADED), config: { bindings: EVERYONE } });
  await s.sql(`INSERT INTO model_pause VALUES ('anthropic/main', 0, now())`);
  for (const user of [1, 2, 3, 4]) s.open('hello', user);
  await s.until(() => s.model.inFlight === 4);
  together.open();
  await s.until(async () => (await s.sql(`SELECT FROM turn`)).length === 4);
  expect(await s.sql('SELECT failures FROM model_pause')).toEqual([{ failures: 1 }]);
});

test('a failure pauses nothing if another call has succeeded meanwhile', async ({ startBot }) => {
  const other = gate();
  const main = (request) => (promptOf(request).includes('unlucky') ? other.after(OVERLOADED) : { text: 'alldone' });
  const s = await startBot('telegram', { main, config: { bindings: EVERYONE } });
  s.open('unlucky', 1);
  await s.until(() => s.asked('main').length === 1);
  await s.sees(s.open('hello', 2), 'alldone');
  other.open();
  await parked(s);
  expect(await s.sql('SELECT FROM model_pause')).toEqual([]);
});

test('an answer waits for its judge, and is not written again', async ({ startBot }) => {
  const s = await startBot('telegram', { judge: () => limited(60) });
  const place = s.open('hello');
  await s.sees(place, 'will take longer');
  await s.restart();
  expect(s.count(place, 'answer1')).toBe(0);

  s.judge = () => verdict();
  await letTimePass(s);
  await s.sees(place, 'answer1');
  expect([s.asked('main').length, s.desk()]).toEqual([1, []]);
});

test('past `retryFor`, the asker is told, and an answer that has no judge is held', async ({ startBot }) => {
  const s = await startBot('telegram', { main: () => OVERLOADED, config: modelsWith({ retryFor: '1s' }) });
  const place = s.open('hello');
  expect(await s.sees(place, "couldn't get an answer")).not.toContain('raw-provider-text');

  await s.sql('DELETE FROM model_pause');
  Object.assign(s, { main: () => ({ text: 'alldone' }), judge: () => OVERLOADED });
  s.say(place, 'again');
  await s.card('Judge again');
  expect(s.count(place, 'alldone')).toBe(0);
});

test('a turn that is woken an hour late still waits for its provider', async ({ startBot }) => {
  const s = await startBot('telegram', { main: () => limited(60) });
  const place = s.open('hello');
  await parked(s);

  const realNow = Date.now;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => realNow() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
  s.main = (_, n) => (n === 2 ? limited(1) : { text: 'alldone' });
  await letTimePass(s);
  await s.sees(place, 'alldone');
});

test('only unreadable replies count towards the limit on them', async ({ startBot }) => {
  const replies = [...Array(5).fill(limited(60)), ...Array(2).fill({ text: 'half', fault: 'cut' })];
  const s = await startBot('telegram', { main: (_, n) => replies[n - 1] ?? { text: 'alldone' } });
  const place = s.open('hello');
  for (const calls of [1, 2, 3, 4, 5, 7]) {
    await s.until(() => s.asked('main').length === calls);
    await parked(s);
    await letTimePass(s);
  }
  await s.sees(place, 'alldone');
});

describe('a voice note', () => {
  async function withEars(startBot, replies, models = {}) {
    const transcribe = vi.fn(() => replies.shift() ?? OVERLOADED);
    const ears = await startModel({ transcribe });
    onTestFinished(ears.close);
    const s = await startBot('telegram', {
      env: { OPENAI_API_KEY: 'sk-test-ears', OPENAI_BASE_URL: `${ears.url}/v1` },
      config: modelsWith({ transcribe: 'openai/ears', ...models }),
    });
    const speak = (words = 'spoken') => {
      const voice = s.server.keepFile(Buffer.from(`OggS\0${words}`));
      return s.server.pushMessage({ userId: s.people.asker, fields: { voice } }).chat.id;
    };
    return { s, speak, transcribe };
  }

  test('waits for its transcriber without a lane, also across a restart', async ({ startBot }) => {
    const replies = [];
    const { s, speak } = await withEars(startBot, replies);
    const place = speak();
    await parked(s);
    await s.restart();
    replies.push('book a table');
    await letTimePass(s);
    await s.sees(place, 'answer1');
    expect(promptOf(s.asked('main')[0])).toContain('book a table');
    expect(await s.sql('SELECT title FROM turn')).toEqual([{ title: expect.stringContaining('book a table') }]);
  });

  test('is not transcribed again when the next one has had to wait', async ({ startBot }) => {
    const first = gate();
    const { s, speak, transcribe } = await withEars(startBot, ['for two', OVERLOADED, OVERLOADED, 'at eight']);
    s.main = (request, n) => (n === 1 ? first.after(numbered(request, n)) : numbered(request, n));
    const place = s.open('book a table');
    await s.until(() => s.asked('main').length === 1);
    for (const words of ['one', 'two']) speak(words);
    await s.until(async () => (await s.sql('SELECT FROM inbox WHERE ready')).length === 3);
    first.open();
    await s.sees(place, 'answer2');
    expect(promptOf(s.asked('main')[1])).toMatch(/for two.*at eight/s);
    expect(transcribe).toHaveBeenCalledTimes(4);
  });

  test('can be stopped while it waits', async ({ startBot }) => {
    const { s, speak } = await withEars(startBot, []);
    const place = speak();
    await parked(s);
    s.say(place, '!stop');
    await s.sees(place, 'Stopped');
    s.say(place, 'typed instead');
    await s.sees(place, 'answer1');
    expect(promptOf(s.asked('main')[0])).not.toContain('voice');
  });

  test('is reported as unheard once the wait is over', async ({ startBot }) => {
    const { s, speak } = await withEars(startBot, [], { retryFor: '1s' });
    await s.sees(speak(), 'answer1');
    expect(promptOf(s.asked('main')[0])).toContain('could not be transcribed');
  });
});
