import { describe, expect, onTestFinished, test } from 'vitest';
import { metered } from '../../libs/models/meter.js';
import { openModel } from '../../libs/models/open.js';
import { openTranscriber } from '../../libs/models/transcribe.js';
import { minus, NO_SPEND, plus } from '../../libs/spending/budget.js';
import { meterFor } from '../../libs/spending/meter.js';
import { inTurn, startModel } from '../fakes/model/server.js';
import { APIS, KEY, NEVER, QUICK, refOf, user } from '../models/harness.js';

/** The meter of a turn with no shared budget. */
function turnWith(limit = { usd: 10, tokens: 1e6 }) {
  const charges = [];
  const spent = () => charges.map(({ cost }) => cost).reduce(plus, NO_SPEND);
  const meter = meterFor({
    config: { budgets: [] },
    principal: { kind: 'operator' },
    left: () => minus(limit, spent()),
    judge: () => undefined,
    begin: () => (charge) => charge && charges.push(charge),
  });
  return { meter, charges, spent };
}

const LONG = 'word '.repeat(600);

async function start(api, answers, { limit, retry } = {}) {
  const far = await startModel({ respond: inTurn(...answers) });
  onTestFinished(far.close);
  const providers = { own: { api, baseUrl: api === 'anthropic' ? far.url : `${far.url}/v1` } };
  const model = await openModel(refOf('own/m'), { providers, modelInfo: {} }, { ...QUICK, attempts: 2, ...retry });
  const turn = turnWith(limit);
  const request = { system: 'Be brief.', messages: [user(LONG)], tools: [] };
  return { ...turn, far, ask: (signal = NEVER) => metered(model, 'main', turn.meter).complete(request, signal) };
}

describe.each(APIS)('%s', (api) => {
  test.each(['cut', 'reset', 'garbage', 'error', 'stall'])('a try that ends in "%s" is charged', async (fault) => {
    const answers = [
      { text: LONG, fault },
      { text: 'ok', usage: { input: 7, output: 3 } },
    ];
    const { ask, charges } = await start(api, answers, { retry: fault === 'stall' && { idleTimeoutMs: 1000 } });
    await ask();
    expect(charges).toMatchObject([{ cutOff: true }, { cutOff: undefined, cost: { tokens: 10 } }]);
    expect(charges[0].usage.inputTokens).toSatisfy((tokens) => tokens > 700 && tokens < 1100);
    expect(charges[0].usage.outputTokens).toSatisfy((tokens) => tokens > 0 && tokens <= 1000);
  });

  test.each([400, 401, 429, 500])('a request that is refused with %i costs nothing', async (status) => {
    const { ask, charges } = await start(api, [{ status }]);
    await expect(ask()).rejects.toThrow(`HTTP ${status}`);
    expect(charges).toEqual([]);
  });
});

test('the counts that had arrived are used, with an estimate of the text since', async () => {
  const events = [
    { type: 'message_start', message: { usage: { input_tokens: 5, cache_read_input_tokens: 900, output_tokens: 1 } } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'x'.repeat(300) } },
  ];
  const { ask, charges } = await start('anthropic', [{ events }]);
  await expect(ask()).rejects.toMatchObject({ kind: 'bad_reply' });
  const usage = { inputTokens: 5, cacheReadTokens: 900, outputTokens: 100 };
  expect(charges).toMatchObject([{ usage }, { usage }]);
});

test('a refusal inside a stream that has only been opened costs nothing', async () => {
  const events = [{ type: 'response.created' }, { type: 'error', code: 'insufficient_quota', message: 'No credit' }];
  const { ask, charges } = await start('openai-responses', [{ events }]);
  await expect(ask()).rejects.toMatchObject({ kind: 'billing' });
  expect(charges).toEqual([]);
});

test('a call that is stopped is charged at once, and only once', async () => {
  const { ask, charges, far } = await start('openai-chat', [{ text: LONG, fault: 'stall' }]);
  const stop = new AbortController();
  const asking = ask(stop.signal);
  await far.waitFor(() => far.requests.length === 1);
  stop.abort(new Error('stopped'));
  expect(charges).toMatchObject([{ cutOff: true }]);
  await expect(asking).rejects.toThrow('stopped');
  expect(charges).toHaveLength(1);
});

test('a try that has used the budget up is not repeated', async () => {
  const { ask, far } = await start('openai-chat', [{ text: LONG, fault: 'cut' }], { limit: { usd: 1, tokens: 2500 } });
  await expect(ask()).rejects.toMatchObject({ name: 'BudgetError' });
  expect(far.requests).toHaveLength(1);
});

test.each([
  ['its reported seconds', { usage: { type: 'duration', seconds: 120 } }, 0.012],
  ['its reported duration', { duration: 30 }, 0.003],
  ['its reported tokens', { usage: { type: 'tokens', input_tokens: 100, output_tokens: 9 } }, 0.0006],
  ['its reported cost', { usage: { seconds: 120, cost: 0.5 } }, 0.5],
  ['its size, if nothing is reported', {}, 0.006],
])('a transcription is charged by %s', async (_, reported, usd) => {
  const far = await startModel({ transcribe: () => ({ text: 'Hello.', ...reported }) });
  onTestFinished(far.close);
  const transcribe = await openTranscriber(refOf('own/ears'), {
    providers: { own: { api: 'openai-chat', baseUrl: `${far.url}/v1`, apiKey: KEY } },
    modelInfo: { 'own/ears': { price: { input: 6, output: 0 } } },
  });
  const { meter, spent } = turnWith();
  await transcribe(new Uint8Array(240_000), 'voice.m4a', NEVER, meter);
  expect(spent().usd).toBeCloseTo(usd, 9);
});
