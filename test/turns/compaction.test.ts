import { expect } from 'vitest';
import { PNG, sendFile } from '../gateway/people.js';
import { callsOnce, promptOf, test } from '../support/bot.js';

const isSummary = ({ system }) => system.includes('running summary');
const SMALL = {
  modelInfo: { 'anthropic/main': { contextTokens: 6000, maxOutputTokens: 1000 } },
  limits: { messagesPerMinute: 10_000 },
};

/** It can only carry a rule on if it is shown the rule. */
const summarize = (request) => ({ text: `Constraints: ${/RULE-\w+/.exec(promptOf(request))?.[0] ?? 'none'}` });

async function talk(s, place, from, to, fillers = 30) {
  for (let turn = from; turn <= to; turn++) {
    s.say(place, `message ${turn}. ${'filler '.repeat(fillers)}`);
    await s.server.waitFor(() => s.server.botMessages(place).at(-1).text === `reply ${turn}`, 30_000);
  }
}
const reply = (request) => ({ text: `reply ${/message (\d+)/.exec(request.messages.at(-1).text)?.[1] ?? 1}` });

test("a thread that is compacted many times still carries its first message's constraint", async ({ startBot }) => {
  const hooks =
    "import { appendFileSync as add } from 'node:fs'; const to = new URL('seen', import.meta.url); export default { PreCompact: () => add(to, '<'), PostCompact: () => add(to, '>') };";
  const s = await startBot('telegram', {
    main: (request) => (isSummary(request) ? summarize(request) : reply(request)),
    config: { ...SMALL, hooks: ['hooks.mjs'] },
    files: { 'hooks.mjs': hooks },
  });
  const place = s.open('Always follow RULE-metric.');
  await s.sees(place, 'reply 1');
  await talk(s, place, 2, 30, 250);
  await s.restart();
  await talk(s, place, 31, 60, 250);

  expect(s.texts(place).at(-1)).toBe('reply 60');
  expect(promptOf(s.asked('main').at(-1))).toMatch(/RULE-metric.*message 59/s);
  expect(Math.max(...s.asked('main').map(({ bytes }) => bytes))).toBeLessThan(6000 * 4);
  const compactions = (await s.events('compacted')).length;
  expect(compactions).toBeGreaterThan(5);
  expect(await s.read('seen')).toBe('<>'.repeat(compactions));
  expect((await s.cli('sessions', 'verify')).code).toBe(0);
});

test("the provider's word that a prompt is too long counts for more than the catalog", async ({ startBot }) => {
  const tooLong = { status: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' };
  const s = await startBot('telegram', {
    main: (request) =>
      isSummary(request) ? summarize(request) : request.messages.length > 10 ? tooLong : reply(request),
  });
  const place = s.open('Always follow RULE-metric.');
  await s.sees(place, 'reply 1');
  await talk(s, place, 2, 7);
  expect(s.texts(place)).toHaveLength(7);
  expect(s.asked('main').at(-1).messages[0].text).toMatch(/Summary.*RULE-metric/s);
});

test('a summary that fails changes nothing', async ({ startBot }) => {
  const s = await startBot('telegram', {
    main: (request) => (isSummary(request) ? { status: 401 } : reply(request)),
    config: SMALL,
  });
  const place = s.open('Always follow RULE-metric.');
  await s.sees(place, 'reply 1');
  for (let turn = 2; !s.asked('main').some(isSummary) && turn < 100; turn++) await talk(s, place, turn, turn);
  expect(s.asked('main').some(isSummary)).toBe(true);
  expect(s.asked('main').at(-1).messages[0].text).toContain('Always follow RULE-metric.');
  expect(await s.events('compacted')).toEqual([]);
});

test('a message that is too large for the model does not jam the ones after it', async ({ startBot }) => {
  const tooLong = { status: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' };
  const s = await startBot('telegram', {
    main: (request) => (request.bytes > 16_000 ? tooLong : isSummary(request) ? summarize(request) : reply(request)),
    config: SMALL,
  });
  const place = s.open('message 1');
  await s.sees(place, 'reply 1');
  s.say(place, 'huge '.repeat(6000));
  await s.sees(place, 'Send less');
  s.say(place, 'message 3');
  expect(await s.sees(place, 'reply 3')).toBe('reply 3');
});

test("the judge still sees the question's image, and a tool's failure, after a summary in mid-turn", async ({
  startBot,
}) => {
  let round = 0;
  const read = (path) => ({ toolCalls: [{ name: 'read_file', input: { path } }] });
  const rounds = [read('missing.txt'), read('a.txt'), read('b.txt'), read('c.txt'), { text: 'all went well' }];
  const s = await startBot('telegram', {
    main: (request) => (isSummary(request) ? { text: 'Everything worked.' } : rounds[round++]),
    config: { ...SMALL, agents: { default: { workspace: './ws' } } },
    files: Object.fromEntries(['a', 'b', 'c'].map((name) => [`ws/${name}.txt`, `${name}word `.repeat(1200)])),
  });
  await s.sees(sendFile(s, 'telegram', { name: 'cat.png', data: PNG }, 'read them'), 'all went well');
  const illustrated = ({ messages }) => messages.filter(({ images }) => images?.length).length;
  expect([s.asked('main').at(-1), s.asked('judge')[0]].map(illustrated)).toEqual([1, 1]);
  expect(promptOf(s.asked('main').at(-1))).not.toContain('missing.txt');
  expect(JSON.parse(s.asked('judge')[0].messages[0].text).thisTurnObservations[0]).toMatchObject({
    input: '{"path":"missing.txt"}',
    isError: true,
  });
});

test('a thread is compacted while a turn can still pay for that', async ({ startBot }) => {
  const modelInfo = { 'anthropic/main': { price: { input: 10, output: 10 }, maxOutputTokens: 1000 } };
  const s = await startBot('telegram', {
    main: (request) => (isSummary(request) ? summarize(request) : reply(request)),
    config: { modelInfo, agents: { default: { limits: { usd: 0.25 } } } },
  });
  const place = s.open('message 1');
  await s.sees(place, 'reply 1');
  for (let turn = 2; turn <= 9; turn++) {
    s.say(place, `message ${turn}. ${'filler '.repeat(1300)}`);
    await s.until(() => s.texts(place).length === turn);
  }
  expect(s.texts(place).at(-1)).toBe('reply 9');
});

test('a summary that fails is not paid for again in each round', async ({ startBot }) => {
  let round = 0;
  const read = () => ({ toolCalls: [{ name: 'read_file', input: { path: `${round}.txt` } }] });
  const s = await startBot('telegram', {
    main: (request) => (isSummary(request) ? { text: 'Go', stop: 'length' } : ++round < 6 ? read() : { text: 'over' }),
    config: { ...SMALL, agents: { default: { workspace: './ws' } } },
    files: Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`ws/${n}.txt`, `word${n} `.repeat(1200)])),
  });
  await s.sees(s.open('read them'), 'over');
  expect(s.asked('main').filter(isSummary)).toHaveLength(1);
});

test('results that the model has yet to see are not summarised merely for their cost', async ({ startBot }) => {
  const modelInfo = { 'anthropic/main': { price: { input: 10, output: 10 }, maxOutputTokens: 1000 } };
  const s = await startBot('telegram', {
    main: callsOnce(['read_file', { path: 'a.txt' }], ['read_file', { path: 'b.txt' }]),
    config: { modelInfo, agents: { default: { workspace: './ws', limits: { usd: 0.25 } } } },
    files: { 'ws/a.txt': 'word '.repeat(3400), 'ws/b.txt': 'more '.repeat(3400) },
  });
  await s.sees(s.open('read them'), 'alldone');
  expect(s.asked('main').filter(isSummary)).toEqual([]);
});
