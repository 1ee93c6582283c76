import { expect, onTestFinished, test } from 'vitest';
import { checkJevFirst } from '../../apps/cli/doctor/jev-first.js';
import { adviceOn } from '../../libs/health/advice.js';
import { trialsOf, watchEngine } from '../../libs/health/models.js';
import { lineupsOf } from '../../libs/models/choose.js';
import { openCritics } from '../../libs/verify/critics.js';
import { PLAINLY_RIGHT } from '../../libs/verify/judge.js';
import { judgeOnce } from '../../libs/verify/verify.js';
import { folder } from '../config/folder.js';
import { chosen, startJev } from '../fakes/jev.js';

const JEV = 'typesafe/jev-1.13.0';
const signal = new AbortController().signal;
const log = { info() {}, warn() {}, error() {} };
const unmetered = (_call, _signal, run) => run({});
const probabilities = { supported: 0.9, contradicted: 0.05, insufficient_evidence: 0.04 };
const rounded = (name) => ({ answers: { [name]: { ...chosen('supported'), probabilities } } });

async function open(respond, verify = {}) {
  const server = await startJev(respond);
  onTestFinished(server.close);
  const yaml = JSON.stringify({ verify: { engine: 'jev-first', ...verify } });
  const env = { ...server.env, ANTHROPIC_API_KEY: 'sk-test-model-key', ANTHROPIC_BASE_URL: server.url };
  const config = await folder().load({ 'agate.yaml': yaml }, env);
  const critics = await openCritics(lineupsOf(config)[0], config, log);
  const llm = { name: 'a/judge', judge: async () => ({ verdict: { kind: 'pass' } }) };
  const verdictOn = (fields, timeMs = 40_000) =>
    judgeOnce(
      { judge: llm, firstJudge: critics.firstJudge(unmetered), timeLeftMs: () => timeMs, log, signal },
      { ...PLAINLY_RIGHT, ...fields },
    );
  return { config, critics, verdictOn, requests: server.requests };
}

test.for([
  ['plain support', 'supported', JEV],
  ['doubt', { answers: { verdict: chosen('supported', 0.79) } }, 'a/judge'],
  ['a fail', 'contradicted', 'a/judge'],
  ['want of evidence', 'insufficient_evidence', 'a/judge'],
  ['a reply that is not admitted', rounded('verdict'), 'a/judge'],
  ['a refused key', { status: 401 }, 'a/judge'],
  ['an outage', { status: 503 }, 'a/judge'],
  ["its database's error", { status: 500, body: 'Connection terminated unexpectedly' }, 'a/judge'],
])('after %s from Jev, the verdict is that of the right judge', async ([, reply, judge]) => {
  const { verdictOn, requests } = await open(() => reply);
  expect(await verdictOn()).toEqual({ kind: 'pass', judge });
  expect(requests).toHaveLength(1);
});

test('a Jev that never replies leaves the LLM judge its time', async () => {
  const { verdictOn } = await open(() => new Promise(() => {}));
  expect(await verdictOn({}, 2000)).toEqual({ kind: 'pass', judge: 'a/judge' });
});

test.for([
  ['an image', { images: [{ type: 'image' }] }],
  ['evidence that it would see only in part', { observations: [{ input: '', result: 'a'.repeat(70_000) }] }],
])('Jev is not asked about %s', async ([, fields]) => {
  const { verdictOn, requests } = await open();
  expect(await verdictOn(fields)).toEqual({ kind: 'pass', judge: 'a/judge' });
  expect(requests).toEqual([]);
});

test('verify.tolerance admits rounded probabilities, and the error names it', async () => {
  const respond = ({ questions }) => rounded(Object.keys(questions)[0]);
  const judge = ({ critics }) => critics.judge(unmetered).judge(PLAINLY_RIGHT, signal);
  const reflect = ({ critics }) => critics.reflector(unmetered)({ request: 'ask', observations: [] }, signal);

  const strict = await open(respond, { engine: 'jev' });
  expect((await judge(strict)).verdict.problem).toContain('verify.tolerance, which is 0.00001');
  await expect(reflect(strict)).rejects.toThrow('verify.tolerance');

  const lenient = await open(respond, { engine: 'jev', tolerance: 0.02 });
  expect((await judge(lenient)).verdict).toEqual({ kind: 'pass' });
  expect((await reflect(lenient)).nextCheck).toContain('then answer');
  expect(await (await open(respond, { tolerance: 0.02 })).verdictOn()).toEqual({ kind: 'pass', judge: JEV });
});

test.for([
  ['supported', 'ok', 'passes a right answer'],
  ['contradicted', 'warning', 'may save nothing'],
  [rounded('verdict'), 'failed', 'verify.tolerance'],
  [{ status: 401 }, 'failed', 'TYPESAFE_API_KEY'],
])('when Jev replies %j, doctor says %s', async ([reply, status, words]) => {
  const { config } = await open(() => reply);
  expect(await checkJevFirst(config)).toMatchObject([{ status, message: expect.stringContaining(words) }]);
});

test("Jev's outage is seen, and is said to hurt no asker", async () => {
  const { config, critics } = await open(() => ({ status: 503 }));
  const seen = [];
  const staff = new Map([['default', { models: [{ name: 'a/main' }], critics }]]);
  const trial = trialsOf(watchEngine({ staff }, (each) => seen.push(each))).find(({ name }) => name === JEV);
  await expect(trial.run(signal)).rejects.toThrow('503');
  expect(seen).toEqual([{ component: 'judge', name: JEV, cause: 'unavailable' }]);
  expect(adviceOn(seen[0], config, [])).toMatchObject({ hurts: false, effect: expect.stringContaining('LLM judge') });
});
