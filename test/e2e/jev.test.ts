import { expect, onTestFinished } from 'vitest';
import { chosen, startJev } from '../fakes/jev.js';
import { callsOnce, FINAL_FAIL, promptOf, toolResults } from '../support/bot.js';
import { test } from '../tools/office.js';

async function withJev(startBot, respond, { config = {}, env = {}, ...options } = {}) {
  const jev = await startJev(respond);
  onTestFinished(jev.close);
  const s = await startBot('telegram', {
    ...options,
    config: { verify: { engine: 'jev' }, ...config },
    env: { ...jev.env, ...env },
  });
  return { s, jev };
}

const callsBy = async (s, role) => (await s.events('model_call')).filter((call) => call.role === role);

test('Jev asks for a repair, then passes the answer, and each call is metered', async ({ startBot }) => {
  const { s, jev } = await withJev(startBot, (_, n) => (n === 1 ? 'insufficient_evidence' : 'supported'), {
    main: callsOnce(['read_file', { path: 'ledger.txt' }]),
    config: { agents: { default: { workspace: 'work' } } },
    files: { 'work/ledger.txt': 'balance 41' },
  });
  const place = s.open('what is the balance?');
  await s.sees(place, 'alldone');
  await s.settled();

  expect(jev.requests[0].state).toMatchObject({
    request: expect.stringContaining('what is the balance?'),
    candidate: 'alldone',
    thisTurnObservations: [{ tool: 'read_file', result: expect.stringContaining('balance 41') }],
  });
  expect(promptOf(s.asked('main').at(-1))).toContain('Get the missing evidence');
  expect(s.asked('judge')).toEqual([]);
  expect(await callsBy(s, 'judge')).toMatchObject(Array(2).fill({ model: 'typesafe/jev-1.13.0', inputTokens: 300 }));
});

test.for([
  ['a refused call', { status: 401 }],
  ['a reply that is not admitted', { answers: { verdict: chosen('supported', 0.2) } }],
])('%s holds the answer, with no repair and no other judge', async ([, reply], { startBot }) => {
  const { s, jev } = await withJev(startBot, (_, n) => (n === 1 ? reply : 'supported'));
  const place = s.open('hello');
  const card = await s.card('Judge again');
  await s.settled();
  expect([jev.requests.length, s.model.requests.length, s.count(place, 'answer1')]).toEqual([1, 1, 0]);
  s.press(card, 'Judge again');
  await s.sees(place, 'answer1');
  expect(jev.requests).toHaveLength(2);
});

test('no answer is written when the budget could not pay Jev to judge it', async ({ startBot }) => {
  const modelInfo = { 'typesafe/jev-1.13.0': { price: { input: 1_000_000, output: 0 } } };
  const { s, jev } = await withJev(startBot, undefined, { config: { modelInfo } });
  await s.sees(s.open('hello'), 'spending limit');
  expect([jev.requests, s.model.requests]).toEqual([[], []]);
});

test('Jev is shown nothing once personal data has been read', async ({ startBot, office }) => {
  const config = office.config();
  config.agents.default.reflection = true;
  const { s, jev } = await withJev(startBot, undefined, { main: callsOnce(['office__mail', {}]), config });
  await s.sees(s.open('open my post'), 'alldone');
  expect(jev.requests).toEqual([]);
  expect(s.asked('judge').map(({ model }) => model)).toEqual(['main']);
});

test('with no key for Jev the LLM judge stays, and start-up says so', async ({ startBot }) => {
  const { s } = await withJev(startBot, undefined, { env: { TYPESAFE_API_KEY: '' } });
  expect(s.bot.log()).toContain('the LLM judge anthropic/judge stays');
  await s.sees(s.open('hello'), 'answer1');
  expect(s.asked('judge')).toHaveLength(1);
});

test('with jev-first, an outage of Jev parks nothing, and each verdict names its judge', async ({ startBot }) => {
  const config = { verify: { engine: 'jev-first' }, budgets: [{ per: 'user', period: 'day', usd: 5 }] };
  const { s, jev } = await withJev(startBot, (_, n) => (n === 1 ? 'supported' : { status: 503 }), {
    config,
    judge: (_, n) => (n === 1 ? { text: 'Hm.' } : FINAL_FAIL),
  });
  const place = s.open('hello');
  await s.sees(place, 'answer1');
  s.say(place, '!why');
  await s.sees(place, 'Draft 1: passed (typesafe/jev-1.13.0)');

  s.say(place, 'and now?');
  expect((await s.deskShows('Judged by')).text).toMatch(/Judged by\W+anthropic\/judge/);
  await s.settled();
  const [first, second] = ['typesafe/jev-1.13.0', 'anthropic/judge'];
  expect((await s.events('candidate')).map(({ verdict }) => verdict.judge)).toEqual([first, second]);
  expect((await callsBy(s, 'judge')).map(({ model }) => model)).toEqual([first, second, second]);
  expect(jev.requests).toHaveLength(2);
  expect(s.bot.log()).toContain('reply was not a verdict');
});

test('with jev-first, later turns pass Jev over while it has asked to be left alone', async ({ startBot }) => {
  const limited = () => ({ status: 429, headers: { 'retry-after': '300' } });
  const { s, jev } = await withJev(startBot, limited, { config: { verify: { engine: 'jev-first' } } });
  await s.sees(s.open('hello'), 'answer1');
  await s.sees(s.open('hello again'), 'answer2');
  expect([jev.requests.length, s.asked('judge').length]).toEqual([1, 2]);
});

test("with jev-first, Jev is passed over when it would spend the LLM judge's money", async ({ startBot }) => {
  // Each judge alone fits in the turn's limit, and the two together do not.
  const priced = (input) => ({ price: { input, output: 0 } });
  const config = {
    verify: { engine: 'jev-first' },
    modelInfo: { 'typesafe/jev-1.13.0': priced(1600), 'anthropic/judge': priced(400) },
    agents: { default: { limits: { usd: 2 } } },
  };
  const { s, jev } = await withJev(startBot, undefined, { config });
  await s.sees(s.open('hello'), 'answer1');
  expect([jev.requests.length, s.asked('judge').length]).toEqual([0, 1]);
});

const NOTES = { hypotheses: ['it is in the ledger'], confidence: 0.6, nextCheck: 'open the ledger' };
const JEV_NOTES = {
  hypotheses: ['The evidence so far is not enough to answer.'],
  nextCheck: expect.stringContaining('no evidence yet'),
};
const isReflection = ({ system }) => system.includes('"nextCheck"');

test.for([
  ['llm', NOTES],
  ['jev', JEV_NOTES],
])('the notes of the %s engine outlast a failed reflection and a restart', async ([engine, notes], { startBot }) => {
  const calls = [
    { name: 'list_files', input: {} },
    { name: 'read_file', input: { path: 'ledger.txt' } },
    { name: 'write_file', input: { path: 'out.txt', content: '41' } },
  ];
  const reflections = () => s.model.requests.filter(isReflection);
  function main(request) {
    if (isReflection(request)) {
      const isFirst = engine === 'llm' && reflections().length === 1;
      return { text: isFirst ? `\`\`\`json\n${JSON.stringify(NOTES)}\n\`\`\`` : 'private musings' };
    }
    const call = calls[toolResults(request).length];
    return call ? { toolCalls: [call] } : { text: 'alldone' };
  }
  const agents = { default: { reflection: true, tools: { ask: ['write_file'] } } };
  const { s } = await withJev(startBot, (_, n) => (n === 1 ? 'insufficient_evidence' : { answers: {} }), {
    main,
    config: { agents, verify: { engine } },
  });
  const place = s.open('copy the balance');
  const card = await s.card('Allow');
  await s.settled();
  // Only the LLM is asked once more.
  expect(await callsBy(s, 'reflection')).toHaveLength(engine === 'llm' ? 3 : 2);
  expect(s.bot.log()).toContain('the earlier notes stand');
  expect(s.bot.log()).not.toContain('private');

  // The LLM engine is shown the notes that it updates, and so it shows what was restored.
  await s.restart('stop', () => s.configure({ agents }));
  s.press(card, 'Allow');
  await s.sees(place, 'alldone');
  const shown = JSON.parse(reflections().at(-1).messages[0].text);
  expect(shown.observations).toHaveLength(3);
  expect(shown.notes).toEqual(notes);
  const prompt = promptOf(s.asked('main').at(-1));
  expect(prompt.match(/Working notes.*\n.*/g)).toEqual([expect.stringContaining(notes.hypotheses[0])]);
  expect(s.texts(place).join()).not.toContain(notes.hypotheses[0]);
});
