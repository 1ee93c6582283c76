import { describe, expect } from 'vitest';
import { gate, PLATFORMS, test } from '../support/bot.js';
import { atRest } from './people.js';

const FORBIDDEN = {
  slack: { error: 'is_archived' },
  discord: { status: 403, code: 50_013, message: 'Missing Permissions' },
  telegram: { status: 403, description: 'Forbidden: bot was blocked by the user' },
};

const LONG = Array.from({ length: 30 }, (_, n) => `para${n} ${'word '.repeat(180)}`).join('\n\n');
const paragraphs = (s, place) =>
  s
    .texts(place)
    .join(' ')
    .match(/para\d+/g);
const sends = (s) => s.server.calls.filter(({ method }) => method === s.sendMethod);

describe.each(PLATFORMS)('%s', (platform) => {
  test('a long answer arrives whole and in order, although a response is lost', async ({ startBot }) => {
    const s = await startBot(platform, { main: () => ({ text: LONG }) });
    s.server.inject({ method: s.sendMethod, drop: 'after', when: (params) => /para15 /.test(JSON.stringify(params)) });
    const place = s.open('tell me all');
    await s.sees(place, 'para29');
    await s.settled();

    expect(sends(s).filter(({ dropped }) => dropped)).toHaveLength(1);
    expect([...new Set(paragraphs(s, place))]).toEqual(LONG.match(/para\d+/g));
    const repeats = platform === 'telegram' ? 1 : 0;
    expect(s.count(place, 'para15 ')).toBe(1 + repeats);
    expect(s.count(place, 'Sent again')).toBe(repeats);
  });

  test('a part that can never be sent is logged, and blocks nothing', async ({ startBot }) => {
    const s = await startBot(platform);
    const when = (params) => JSON.stringify(params).includes('answer1');
    s.server.inject({ method: s.sendMethod, times: Infinity, when, ...FORBIDDEN[platform] });
    const place = s.open('hello');
    await s.until(() => s.bot.log().includes('A message cannot be delivered'));
    s.say(place, 'again');
    await s.sees(place, 'answer2');
    await s.settled();
    expect(s.texts(place)).toEqual(['answer2']);
  });

  test('a 429 holds up only its own chat, which keeps its order', async ({ startBot }) => {
    const config = ({ binding, people }) => ({
      bindings: [binding, { chat: `${platform}:dm`, users: [people.reviewer] }],
    });
    const s = await startBot(platform, { config });
    const when = (params) => JSON.stringify(params).includes('answer1');
    s.server.inject({ method: s.sendMethod, when, status: 429, retryAfter: 30 });
    const place = s.open('hello');
    await s.until(() => s.bot.log().includes('will be sent again'));
    s.say(place, 'again');
    await s.until(() => s.asked('judge').length === 2);

    const user = s.people.reviewer;
    const other = platform === 'telegram' ? s.open('hi', user) : s.server.say({ user, dm: true, text: 'hi' }).channel;
    await s.sees(other, 'answer3');
    expect(s.texts(place)).toEqual([]);
    const waits = await s.sql("SELECT state, not_before > claimed_at + '29 s' AS waits FROM outbox ORDER BY id");
    expect(waits[0]).toEqual({ state: 'pending', waits: true });
  });
});

test('what a 429 held back is delivered after the wait, in order', async ({ startBot }) => {
  const s = await startBot('telegram');
  s.server.inject({ method: 'sendMessage', status: 429, retryAfter: 1 });
  const place = s.open('hello');
  await s.until(() => sends(s).length === 1);
  s.say(place, 'again');
  await s.sees(place, 'answer2');
  expect(s.texts(place)).toEqual(['answer1', 'answer2']);
  expect(sends(s)[1].at - sends(s)[0].at).toBeGreaterThanOrEqual(1000);
});

test.for([
  ['a short outage of sending is waited out', 503, 20, '20 min', ['answer1']],
  ['a revoked token is waited for much longer', 401, 500, '9 h', ['answer1']],
  ['and one server error after that is not the end', 503, 500, null, ['answer1']],
  ['a part that has been in doubt for an hour is given up', 503, 49, '61 min', []],
])('%s', async ([, status, failures, inDoubtFor, shown], { startBot }) => {
  const s = await startBot('telegram');
  s.server.inject({ method: 'sendMessage', status: 429, retryAfter: 60 });
  const place = s.open('hello');
  const failed = (times) =>
    s.until(async () => sends(s).length === times && (await s.sql("SELECT FROM outbox WHERE state <> 'sending'"))[0]);
  await failed(1);
  s.server.inject({ method: 'sendMessage', status });
  await s.sql('UPDATE outbox SET failures = $1, not_before = now(), uncertain_since = now() - $2::interval', [
    failures,
    inDoubtFor,
  ]);
  await failed(2);
  await s.sql('UPDATE outbox SET not_before = now()');
  await s.settled();
  expect(s.texts(place)).toEqual(shown.map((text) => expect.stringContaining(text)));
});

test('a slow answer goes to the one who asked, whoever writes meanwhile', async ({ startBot }) => {
  const slow = gate();
  const s = await startBot('telegram', {
    main: (_, n) => (n === 1 ? slow.after({ text: 'slow' }) : { text: 'quick' }),
  });
  const first = s.open('take your time');
  await s.until(() => s.asked('main').length === 1);
  const second = s.open('hello', s.people.reviewer);
  await s.sees(second, 'quick');
  slow.open();
  await s.sees(first, 'slow');
  await atRest(s);
  expect([s.texts(first), s.texts(second)]).toEqual([['slow'], ['quick']]);
});
