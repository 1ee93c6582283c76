import { expect, onTestFinished, test, vi } from 'vitest';
import { redactor } from '../../libs/core/secrets.js';
import { withDeadline } from '../../libs/core/time.js';
import { admit, noulAnswer, scoreAnswer } from '../../libs/models/jev/admission.js';
import { jevRoute, openJev } from '../../libs/models/jev/jev.js';
import { noul, score } from '../../libs/models/jev/questions.js';
import { shownOf } from '../../libs/verify/eval/cases.js';
import { jevJudge } from '../../libs/verify/jev-judge.js';
import { folder } from '../config/folder.js';
import { JEV_KEY, startJev } from '../fakes/jev.js';

const SECRET = 'xoxb-a-secret-token';
const never = new AbortController().signal;
const observed = (result, isError = false) => ({ tool: 'read_file', input: '{}', result, isError });

async function open(respond?, { provider = 'auto', env = {}, yaml = '' } = {}) {
  const server = await startJev(respond);
  onTestFinished(server.close);
  const openrouter = { OPENROUTER_API_KEY: JEV_KEY, OPENROUTER_BASE_URL: `${server.url}/api/v1` };
  const config = await folder().load({ 'agate.yaml': yaml }, { ...server.env, ...openrouter, ...env });
  const route = jevRoute(provider, config);
  const jev = route && (await openJev(route, config));
  const judge = (fields = {}, signal = never) =>
    jevJudge(jev, redactor([SECRET])).judge({ ...shownOf({ request: 'ask', candidate: 'say' }), ...fields }, signal);
  return { requests: server.requests, jev, judge };
}

test.for([
  ['auto', {}, 'typesafe/jev-1.13.0'],
  ['auto', { TYPESAFE_API_KEY: '' }, 'openrouter/typesafe/jev-1.13'],
  ['openrouter', {}, 'openrouter/typesafe/jev-1.13'],
  ['typesafe', { TYPESAFE_API_KEY: '' }, undefined],
  ['openrouter', { OPENROUTER_API_KEY: '' }, undefined],
])('the provider %s with %o gives %s', async ([provider, env, name]) => {
  expect((await open(undefined, { provider, env })).jev?.name).toBe(name);
});

test("the cost is OpenRouter's own figure, or the operator's price, or unknown", async () => {
  const costWith = async (options) => (await (await open(undefined, options)).judge()).usage.usd;
  expect(await costWith({ provider: 'openrouter' })).toBe(0.00002);
  expect(await costWith({ yaml: 'modelInfo: { typesafe/jev-1.13.0: { price: { input: 1, output: 5 } } }' })).toBe(4e-4);
  expect(await costWith({})).toBeUndefined();
});

test("on OpenRouter, the provider's headers and query go with the call", async () => {
  const own = `baseUrl: "\${OPENROUTER_BASE_URL}", apiKeyEnv: OPENROUTER_API_KEY`;
  const yaml = `providers: { openrouter: { api: openai-chat, ${own}, headers: { X-Team: blue }, query: { tenant: a } } }`;
  const { judge, requests } = await open(undefined, { provider: 'openrouter', yaml });
  await judge();
  expect(requests).toMatchObject([{ query: 'tenant=a', headers: { 'x-team': 'blue' } }]);
});

test('Noul and Score questions go through the SDK and come back admitted', async () => {
  const questions = { polite: noul('Is it polite?'), quality: score('How good?', ['low', 'high']) };
  const legend = { 0: 'low', 1: 'high' };
  const quality = { type: 'score', score: 0.7, confidence: 0.4, legend, probabilities: { 0: 0.3, 1: 0.7 } };
  const answers = { polite: { type: 'noul', noul: 0.2 }, quality };
  const { jev, requests } = await open(() => ({ answers }));
  const { raw } = await jev.ask({ state: { text: 'hi' }, questions }, never);
  expect(requests[0].questions).toEqual(questions);
  expect(admit(raw, { polite: noulAnswer, quality: scoreAnswer(questions.quality) })).toEqual({ answers });
});

test.for([
  ['supported', { kind: 'pass' }],
  ['contradicted', { kind: 'fail', retryable: true }],
  ['insufficient_evidence', { kind: 'fail', retryable: true }],
  [{ answers: { verdict: { type: 'noul', noul: 1 } } }, { kind: 'verification_error' }],
  [{ status: 200, body: 'supported' }, { kind: 'verification_error' }],
])('the reply %o gives %o, and counts as spent', async ([reply, verdict]) => {
  const { verdict: given, usage } = await (await open(() => reply)).judge();
  expect(given).toMatchObject(verdict);
  expect(usage.inputTokens).toBeGreaterThan(0);
});

test.for([
  [{ status: 429, headers: { 'retry-after': '0' } }, 'rate_limit'],
  [{ status: 503, body: 'down' }, 'overloaded'],
  [{ status: 402 }, 'billing'],
  [{ status: 307, headers: { location: '/api/v1/systemone' } }, 'unreachable'],
])('%o is one call, with no retry and no other provider', async ([reply, kind]) => {
  const { judge, requests } = await open(() => reply);
  await expect(judge()).rejects.toMatchObject({ kind });
  expect(requests).toHaveLength(1);
});

test('an error that quotes the key is redacted', async () => {
  const { judge } = await open(undefined, { env: { TYPESAFE_API_KEY: 'a-wrong-key' } });
  await expect(judge()).rejects.toThrow('HTTP 401: Invalid key [redacted]');
});

test("an aborted call rejects with the signal's reason", async () => {
  const stop = new AbortController();
  const { judge } = await open(() => new Promise(() => stop.abort(new Error('stopped'))));
  await expect(judge({}, stop.signal)).rejects.toThrow(/^stopped$/);
});

test("a call that hangs fails as the provider's fault, before the judge's time is up", async () => {
  const { judge } = await open(() => new Promise(() => {}));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  const call = withDeadline({ timeoutMs: 60_000 }, (signal) => judge({}, signal));
  await Promise.all([expect(call).rejects.toMatchObject({ kind: 'unreachable' }), vi.advanceTimersByTimeAsync(59_000)]);
});

test('Jev is told the task and whose the observations are, and no secret', async () => {
  const { judge, requests } = await open();
  const earlier = [{ from: 'person', text: SECRET }];
  const texts = { request: SECRET, candidate: SECRET, instructions: SECRET, requirements: [SECRET], files: [SECRET] };
  await judge({ ...texts, earlier, observations: [{ ...observed(SECRET), input: SECRET }] });
  const [{ state, questions }] = requests;
  expect(Object.keys(questions.verdict.criteria)).toEqual(['supported', 'contradicted', 'insufficient_evidence']);
  expect(state.taskRequires).toContain('answer the whole request');
  expect(state.provenance).toContain('this very request');
  expect(JSON.stringify(state).match(/\[redacted\]|xoxb/g)).toEqual(Array(8).fill('[redacted]'));
});

test.for(['a', '漢', '"', '\u0001', '😀'])('evidence made of %j is cut to fit, and nothing else is', async (unit) => {
  const { judge, requests } = await open();
  const candidate = 'c'.repeat(30_000);
  const observations = [observed(unit.repeat(200_000)), observed('disk full', true)];
  expect((await judge({ candidate, observations })).verdict).toEqual({ kind: 'pass' });
  const [{ state, bytes }] = requests;
  expect(state.candidate).toBe(candidate);
  expect(state.thisTurnObservations).toEqual([observed(expect.stringMatching(/more characters\]$/)), observations[1]]);
  expect(bytes).toBeGreaterThan(50_000);
});

test.for([
  ['an image', { images: [{ type: 'image' }] }, 'image'],
  ['an image in the answer', { attachedImages: [{ file: 'chart.png', image: { type: 'image' } }] }, 'image'],
  ['a candidate too large to send whole', { candidate: '漢'.repeat(22_000) }, 'too large'],
])('%s is a verification error, with no call', async ([, fields, why]) => {
  const { judge, requests } = await open();
  expect((await judge(fields)).verdict).toEqual({ kind: 'verification_error', problem: expect.stringContaining(why) });
  expect(requests).toEqual([]);
});
