import { once } from 'node:events';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { textPart } from '../../libs/core/messages.js';
import { TimeoutError, withDeadline } from '../../libs/core/time.js';
import { ModelError } from '../../libs/models/model.js';
import { DEFAULT_RETRY, QUICK_RETRY, withRetries } from '../../libs/models/retry.js';
import { APIS, KEY, standIn } from './harness.js';

const LONG = 'never to be seen '.repeat(20);

describe.each(APIS)('%s', (api) => {
  test.each([
    ['cut', 'bad_reply'],
    ['garbage', 'bad_reply'],
    ['reset', 'unreachable'],
    ['error', 'overloaded'],
  ])('a stream that ends in %s is %s, and leaves nothing in the next try', async (fault, kind) => {
    const broken = { text: LONG, fault };
    const { ask, failure } = await standIn(api, [broken, broken, broken, { text: 'ok' }], { retry: { attempts: 2 } });
    expect(await failure()).toMatchObject({ kind });
    expect((await ask()).content).toEqual([textPart('ok')]);
  });

  const SILENCES = [
    ['before its first byte', { delayMs: 3_600_000 }],
    ['inside its stream', { text: LONG, fault: 'stall' }],
  ];

  test.each(SILENCES)('a provider that falls silent %s is given up', async (_, answer) => {
    const { failure } = await standIn(api, [answer], { retry: { idleTimeoutMs: 50, attempts: 1 } });
    expect(await failure()).toMatchObject({
      kind: 'unreachable',
      message: expect.stringContaining('silent for 50 ms'),
    });
  });

  test.each(SILENCES)("an abort %s hangs up, with the signal's reason", async (_, answer) => {
    const { failure, far, requests } = await standIn(api, [answer]);
    const stop = new AbortController();
    const failed = failure({}, stop.signal);
    await far.waitFor(() => requests.length > 0);
    stop.abort(new Error('Stopped'));
    expect(await failed).toBe(stop.signal.reason);
    expect(await far.waitFor(() => requests[0].aborted)).toBe(true);
  });

  test('the wait that a provider asks for is kept, until an abort', async () => {
    const { failure, far, requests } = await standIn(api, [{ status: 429, headers: { 'retry-after': '29' } }]);
    const signal = AbortSignal.timeout(200);
    expect(await failure({}, signal)).toBe(signal.reason);
    await far.waitFor(() => far.inFlight === 0);
    expect(requests.length).toBeLessThan(2);
  });

  test('a wait that is too long is handed to the caller', async () => {
    const { failure, requests } = await standIn(api, [{ status: 429, headers: { 'retry-after': '600' } }]);
    expect(await failure()).toMatchObject({ kind: 'rate_limit', retryAfterMs: 600_000 });
    expect(requests).toHaveLength(1);
  });

  test.each(['insufficient_quota', 'workspace_spend_limit_reached', '1113'])(
    'a 429 with %s is not waited out',
    async (code) => {
      const { failure, requests } = await standIn(api, [{ status: 429, code }]);
      expect([(await failure()).kind, requests.length]).toEqual(['billing', 1]);
    },
  );

  test.each([
    ['an error inside HTTP 200', { body: '{"error": {"code": 402, "message": "Top up"}}' }, 'billing', 'Top up'],
    ['a web page', { body: '<html>', headers: { 'content-type': 'text/html' } }, 'bad_reply', 'baseUrl'],
    ["a proxy's error page", { status: 502, body: `<html>${LONG.repeat(50)}` }, 'overloaded', 'more characters'],
    ['a refusal that quotes the key', { status: 401, message: `Bad key ${KEY}` }, 'auth', 'Bad key [redacted]'],
    ['a redirect', { status: 307, body: '', headers: { location: '/elsewhere' } }, 'unreachable', 'redirect'],
  ])('%s is named', async (_, answer, kind, said) => {
    const { failure } = await standIn(api, [answer]);
    expect(await failure()).toMatchObject({ kind, message: expect.stringContaining(said) });
  });

  test('a provider that is not running is unreachable', async () => {
    const { failure, far } = await standIn(api, []);
    await far.close();
    expect(await failure()).toMatchObject({ kind: 'unreachable', message: expect.stringContaining('ECONNREFUSED') });
  });

  test('a provider gets its own key, and nothing from the environment', async () => {
    for (const name of ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'OPENAI_API_KEY', 'OPENAI_ORG_ID']) {
      vi.stubEnv(name, 'of-another');
    }
    onTestFinished(() => void vi.unstubAllEnvs());
    const [keyed, keyless] = [await standIn(api, [{}]), await standIn(api, [{}], { provider: {} })];
    await Promise.all([keyed.ask(), keyless.ask()]);
    const headers = [keyed, keyless].map(({ requests }) => requests[0].headers);
    expect(headers.map(({ authorization }) => authorization)).toEqual([`Bearer ${KEY}`, undefined]);
    expect(JSON.stringify(headers)).not.toContain('of-another');
  });
});

test.each([
  [true, 4],
  [false, 1],
])('with retriesSilence %s, a silent provider gets %i tries', async (retriesSilence, expected) => {
  const policy = { ...DEFAULT_RETRY, idleTimeoutMs: 1, baseDelayMs: 1, retriesSilence, name: 'm', redact: String };
  let tries = 0;
  async function silent(signal) {
    tries++;
    await once(signal, 'abort');
    throw signal.reason;
  }
  await expect(withRetries(policy, new AbortController().signal, silent)).rejects.toThrow('silent');
  expect(tries).toBe(expected);
});

test.each([
  ['has never spoken', 60, 0, 'silent for 58000 ms'],
  ['fell silent early on', 60, 20, 'silent for 38000 ms'],
  ['has spoken lately', 60, 40, TimeoutError],
  ['was given little time', 20, 0, TimeoutError],
  ["has a judge's usual time", 120, 0, 'silent for 118000 ms'],
  ['has all the time it needs', 300, 0, 'silent for 120000 ms'],
])('whose fault it is when a provider that %s does not finish', async (_, seconds, speaksAt, expected) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  async function attempt(signal, heard) {
    setTimeout(heard, speaksAt * 1000);
    await once(signal, 'abort');
    throw signal.reason;
  }
  const policy = { ...DEFAULT_RETRY, ...QUICK_RETRY, name: 'm', redact: String };
  const call = withDeadline({ timeoutMs: seconds * 1000 }, (signal) => withRetries(policy, signal, attempt));
  await Promise.all([expect(call).rejects.toThrow(expected), vi.runAllTimersAsync()]);
});

test.each([
  [20, 2],
  [100, 1],
])('with 120 s, a call that fails after %i s gets %i tries, and fails as the provider said', async (seconds, tries) => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const attempt = vi.fn(async () => {
    vi.advanceTimersByTime(seconds * 1000);
    throw new ModelError('overloaded', 'HTTP 524');
  });
  const policy = { ...DEFAULT_RETRY, ...QUICK_RETRY, name: 'm', redact: String };
  const call = withDeadline({ timeoutMs: 120_000 }, (signal) => withRetries(policy, signal, attempt));
  await expect(call).rejects.toThrow('HTTP 524');
  expect(attempt).toHaveBeenCalledTimes(tries);
});
