import fc from 'fast-check';
import { expect } from 'vitest';
import { capsFor, describeSpend, grant, NO_SPEND } from '../../libs/spending/budget.js';
import { gate, promptOf, test } from '../support/bot.js';

const priced = { price: { input: 10, output: 50 }, maxOutputTokens: 1000 };
const modelInfo = { 'anthropic/main': priced, 'anthropic/judge': priced };

test('whatever is granted fits under every cap, beside all that is spent and reserved', () => {
  const usd = fc.double({ min: 0, max: 5, noNaN: true });
  const price = (usage) => (usage.inputTokens * 3 + usage.cacheWriteTokens * 3.75 + usage.outputTokens * 15) / 1e6;
  const who = { agent: 'default', principal: { kind: 'person', platform: 'slack', id: '1' } };
  let granted = 0;
  const holds = fc.property(usd, usd, usd, fc.nat(200_000), (cap, spent, reserved, inputTokens) => {
    const caps = capsFor([{ per: 'user', period: 'day', usd: cap * 3, tokens: 0 }], who, new Date());
    const balance = {
      key: caps[0].key,
      spent: { usd: spent, tokens: 0 },
      reserved: { usd: reserved, tokens: 0 },
    };
    const { amount } = grant({ role: 'main', model: 'm', price, inputTokens, maxOutputTokens: 64_000 }, caps, [
      balance,
    ]);
    if (amount) granted++;
    return !amount || spent + reserved + amount.usd <= cap * 3 + 1e-9;
  });
  fc.assert(holds, { seed: 7, numRuns: 500 });
  expect(granted).toBeGreaterThan(50);
});

test('a cost that is only reported afterwards still ends at a dollar cap', () => {
  const cap = { key: 'a', limit: { usd: 5, tokens: 1e9 } };
  const call = { role: 'main', model: 'openrouter/any', inputTokens: 100, maxOutputTokens: 1000 };
  const after = (usd) => grant(call, [cap], [{ key: 'a', spent: { usd, tokens: 0 }, reserved: NO_SPEND }]);
  expect([after(4.5), after(5)]).toMatchObject([{ outputTokens: 1000 }, { refusal: 'spent' }]);
});

test('an unpriced model is never shown as free', () => {
  expect(describeSpend({ usd: 0, tokens: 1200 })).toBe('1,200 tokens of a model with no known price');
});

test('50 turns side by side stay under a shared cap, and the desk is warned once', async ({ startBot }) => {
  const s = await startBot('telegram', {
    // Each call uses all the output that it is granted.
    main: ({ body }) => ({ text: 'answer', usage: { output: body.max_tokens }, delayMs: 50 }),
    config: {
      modelInfo,
      bindings: [{ chat: 'telegram:dm', users: '*' }],
      budgets: [{ per: 'installation', period: 'day', usd: 1.5 }],
    },
  });
  for (let user = 1; user <= 50; user++) s.open('hello', user);
  await s.until(async () => (await s.events('outcome')).length === 50);
  await s.settled();

  const spent = (await s.events('model_call')).reduce((sum, { usd }) => sum + usd, 0);
  expect(spent).toBeGreaterThan(1.2);
  expect(spent).toBeLessThanOrEqual(1.5);
  expect((await s.sql('SELECT sum(usd) AS usd FROM spend'))[0].usd).toBeCloseTo(spent);
  expect((await s.events('outcome')).some(({ outcome }) => outcome.reason === 'cost_budget_exceeded')).toBe(true);
  expect(s.desk().filter(({ text }) => text.includes('80%'))).toHaveLength(1);
  s.open('!status', 1);
  expect(await s.sees(1, 'Budget')).toContain('of $1.5 per installation and day');
});

test("a dead worker's reservation holds nothing back", async ({ startBot }) => {
  const s = await startBot('telegram', { config: { modelInfo, budgets: [{ per: 'user', period: 'month', usd: 1 }] } });
  const place = s.open('hello');
  await s.sees(place, 'answer1');
  await s.settled();
  await s.sql("INSERT INTO reservation SELECT 'left', ARRAY[budget_key], 1, 0, id, epoch FROM spend, session");
  s.say(place, 'again');
  expect(await s.sees(place, 'answer2')).toBe('answer2');
});

test('a turn stops at its own cap, in dollars or in tokens', async ({ startBot }) => {
  for (const config of [
    { modelInfo, agents: { default: { limits: { usd: 0.4 } } } },
    { agents: { default: { limits: { tokens: 24_000 } } } },
  ]) {
    const main = (_, n) => ({
      toolCalls: [{ name: 'search_files', input: { pattern: `${n}` } }, { name: 'list_files' }],
      usage: { output: 250 },
    });
    const s = await startBot('telegram', { main, config });
    await s.sees(s.open('dig'), 'spending limit');
    const [{ spent }] = await s.events('outcome');
    expect(spent.usd / 0.4 + spent.tokens / 24_000).toSatisfy((share) => share > 0.5 && share <= 1);
  }
});

test('turns that wait for a reservation hold no lane, and go on in order', async ({ startBot }) => {
  const slow = gate();
  const s = await startBot('telegram', {
    main: (request) => (promptOf(request).includes('first') ? slow.after({ text: 'answer' }) : { text: 'answer' }),
    config: (chat) => ({
      modelInfo: { ...modelInfo, 'anthropic/main': { ...priced, maxOutputTokens: 8000 } },
      bindings: [
        { chat: 'telegram:dm', users: [chat.people.reviewer], agent: 'other' },
        { chat: 'telegram:dm', users: '*' },
      ],
      agents: { default: { limits: { usd: 5 } }, other: {} },
      budgets: [{ per: 'agent', period: 'day', usd: 1 }],
      lanes: { global: 2 },
    }),
  });
  s.open('first', 1);
  await s.until(() => s.asked('main').length === 1);
  for (const user of [2, 3, 4]) {
    s.open(`from user${user}`, user);
    await s.until(async () => (await s.sql(`SELECT FROM turn WHERE waiting_for = 'budget'`)).length === user - 1);
  }
  await s.sees(s.open('from user9', s.people.reviewer), 'answer');

  slow.open();
  for (const user of [1, 2, 3, 4]) await s.sees(user, 'answer');
  const order = s.asked('main').flatMap((request) => promptOf(request).match(/user\d/) ?? []);
  expect(order).toEqual(['user9', 'user2', 'user3', 'user4']);
});

test.for([
  ["the turn's limit", { agents: { default: { limits: { usd: 0.3 } } } }],
  ['a shared budget', { budgets: [{ per: 'user', period: 'day', usd: 0.3 }] }],
])('an answer that uses all that %s grants it can still be judged', async ([, limits], { startBot }) => {
  const roomy = { ...priced, maxOutputTokens: 60_000 };
  const s = await startBot('telegram', {
    main: ({ body }) => ({ text: 'answer', usage: { output: body.max_tokens } }),
    config: { modelInfo: { 'anthropic/main': roomy, 'anthropic/judge': roomy }, ...limits },
  });
  s.open('write at length');
  const [{ outcome, spent }] = await s.until(async () => (await s.events('outcome')).length > 0 && s.events('outcome'));
  expect(outcome).toMatchObject({ kind: 'answered', by: 'judge' });
  expect(spent.usd).toBeGreaterThan(0.1);
  expect(spent.usd).toBeLessThanOrEqual(0.3);
});

test('a judge does not wait for more than the share that was kept for it', () => {
  const cap = { key: 'a', limit: { usd: 5, tokens: 100_000 } };
  const balances = [{ key: 'a', spent: NO_SPEND, reserved: { usd: 0, tokens: 97_000 } }];
  const ask = (role) => grant({ role, model: 'm', inputTokens: 400, maxOutputTokens: 8000 }, [cap], balances);
  expect([ask('judge'), ask('main')]).toMatchObject([{ outputTokens: 2000 }, { refusal: 'busy' }]);
});
