import { appendFile, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listRuns } from '../../libs/verify/eval/runs.js';
import { chosen, startJev } from '../fakes/jev.js';
import { startModel } from '../fakes/model/server.js';
import { spawnAgate } from '../support/agate-process.js';
import { runWarm } from '../support/warm-agate.js';

const LABELS = ['pass', 'pass', 'pass', 'fail', 'fail', 'fail'];
const CASES = LABELS.map((label, at) => ({ id: `c${at}`, label, request: 'ask', candidate: String(at) }));
const verdict = (passed) => ({ text: JSON.stringify({ passed, misses: [], reflection: '', retryable: false }) });
const EVAL = ['judge', 'eval', 'cases.jsonl'];

/** `llm` and `jev` are given the number of the case. */
async function bench({ llm = () => verdict(true), jev: respond = () => 'supported' } = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'agate-judge-'));
  const model = await startModel({ respond: ({ messages }) => llm(Number(JSON.parse(messages[0].text).candidate)) });
  const jev = await startJev(({ state }) => respond(Number(state.candidate)));
  onTestFinished(() => Promise.all([model.close(), jev.close(), rm(dir, { recursive: true })]));
  await writeFile(join(dir, 'cases.jsonl'), CASES.map((each) => JSON.stringify(each)).join('\n'));
  const env = { ...jev.env, ANTHROPIC_API_KEY: 'sk-test-model-key', ANTHROPIC_BASE_URL: model.url };
  const cli = (...args) => runWarm(dir, env, args);
  return { dir, env, model, jev, cli, json: async (...args) => JSON.parse((await cli(...args, '--json')).stdout) };
}

test('two judges are compared, and the report is made again from the raw replies with no model', async () => {
  const { dir, model, jev, json } = await bench({
    // Right, right, a false hold, right, right, and a verdict that is cut short twice.
    llm: (at) => ({ ...verdict(at < 2), stop: at === 5 ? 'length' : 'end', usage: { input: 1000, output: 100 } }),
    // Right three times, two false passes, and right.
    jev: (at) => (at < 5 ? 'supported' : 'contradicted'),
  });
  await writeFile(join(dir, 'agate.yaml'), 'modelInfo: { anthropic/judge: { price: { input: 1, output: 10 } } }');
  const report = await json(...EVAL, '--judge', 'anthropic/judge', '--judge', 'jev');
  const counted = (count, of) => ({ count, of });
  expect(report.judges).toMatchObject([
    {
      accuracy: counted(4, 5),
      falsePasses: counted(0, 2),
      falseHolds: counted(1, 3),
      unusable: counted(1, 6),
      cost: { usd: expect.closeTo(0.014, 9), tokens: 7700, unpricedCalls: 0 },
      mistakes: { falsePasses: [], falseHolds: ['c2'] },
    },
    {
      accuracy: counted(4, 6),
      falsePasses: counted(2, 3),
      falseHolds: counted(0, 3),
      cost: { tokens: 1920, unpricedCalls: 6 },
      // (3 × 0.2² + 2 × 0.8² + 0.1²) / 6
      probabilities: { calibration: { brier: { value: expect.closeTo(0.235, 9) } } },
    },
  ]);
  expect(report.judges[0]).not.toHaveProperty('probabilities');
  expect(report.comparisons).toMatchObject([
    { cases: 5, onlyFirstRight: 2, onlySecondRight: 1, difference: { value: 0.2 } },
  ]);
  expect(model.requests.flatMap(({ tools }) => tools)).toEqual([]);

  const keyless = async (...args) => (await runWarm(dir, {}, ['judge', 'report', ...args])).stdout;
  expect(JSON.parse(await keyless('--json'))).toEqual(report);
  const file = join(report.folder, 'replies.jsonl');
  const stored = (await readFile(file, 'utf8'))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const edit = (reply) => ({
    ...reply,
    raw: reply.raw.replace('"passed":false', '"passed":true'),
    latencyMs: 1000 * (Number(reply.case[1]) + 1),
  });
  await writeFile(file, stored.map((reply) => `${JSON.stringify(edit(reply))}\n`).join(''));
  const text = await keyless(report.id);
  expect(text).toMatch(/False passes +2\/2 100\.0% \[34\.2%, 100\.0%\] +2\/3/);
  expect(text).toMatch(/median +3\.50 s .*\n.*p95 +5\.75 s/);
  expect(text).toContain('do not show which is more accurate');
  expect([model.requests.length, jev.requests.length]).toEqual([7, 6]);
});

test('a killed run resumes where it stopped, even after half a line', async () => {
  let hangs = true;
  const { dir, env, jev, cli } = await bench({
    jev: (at) => (hangs && at === 3 ? new Promise(() => {}) : 'supported'),
  });
  const args = [...EVAL, '--judge', 'jev', '--concurrency', '1'];
  const running = spawnAgate(dir, env, args);
  onTestFinished(running.kill);
  await vi.waitUntil(() => jev.requests.length === 4, { timeout: 45_000 });
  await running.kill();
  const [run] = (await listRuns(join(dir, '.agate'))).runs;
  expect(run.calls).toEqual({ done: 3, total: 6 });
  await appendFile(join(run.folder, 'replies.jsonl'), '{"judge":"typesafe/jev-1.13.0","ca');

  hangs = false;
  expect((await cli(...args)).stderr).toMatch(/Resuming.*\n3 of 6 calls done.*6 of 6 calls done/s);
  expect(jev.requests.map(({ state }) => state.candidate).join('')).toBe('0123345');

  await mkdir(join(run.folder, '../broken'));
  await writeFile(join(run.folder, '../broken/run.json'), '{');
  expect((await cli('judge', 'list')).stdout).toMatch(/6\/6 +typesafe\/jev-1.13.0 +3\/6.*broken.run\.json is damaged/s);
});

test('failed calls are unusable until they are retried, and a refused key stops the run', async () => {
  let status = 401;
  const { jev, cli, json } = await bench({ jev: (at) => (status && at > 3 ? { status } : 'supported') });
  const args = [...EVAL, '--judge', 'jev', '--concurrency', '1'];
  expect(await cli(...args)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('Fix the key') });
  status = 503;
  expect((await json(...args)).judges[0]).toMatchObject({ unusable: { count: 2 }, accuracy: { count: 3, of: 4 } });
  status = 0;
  expect((await json(...args, '--retry-failed')).judges[0].unusable).toMatchObject({ count: 0, of: 6 });
  expect(jev.requests.map(({ state }) => state.candidate).join('')).toBe('012344545');
});

test("a tolerance is the run's own, and is stated in its report", async () => {
  const probabilities = { supported: 0.33, contradicted: 0.33, insufficient_evidence: 0.33 };
  const { cli } = await bench({ jev: () => ({ answers: { verdict: { ...chosen('supported'), probabilities } } }) });
  const args = [...EVAL, '--judge', 'jev', '--out', 'strict'];
  expect(await cli(...args)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('do not sum to 1'),
    stderr: expect.stringContaining('a new folder with --out'),
  });
  expect((await cli(...args, '--tolerance', '0.02')).stderr).toContain('other cases, judges or settings');
  const { stdout } = await cli(...EVAL, '--judge', 'jev', '--tolerance', '0.02');
  expect(stdout).toMatch(/tolerance of 0\.02.*Unusable +0\/6/s);
});

test('jev-first is measured like any other, with the share that went on', async () => {
  const probabilities = { supported: 0.9, contradicted: 0.05, insufficient_evidence: 0.04 };
  const rounded = { answers: { verdict: { ...chosen('supported'), probabilities } } };
  const { dir, model, cli, json } = await bench({
    jev: (at) => ['supported', rounded, { status: 503 }, 'supported', 'contradicted', 'contradicted'][at],
    llm: (at) => (at === 5 ? { status: 400 } : verdict(at < 3)),
  });
  await writeFile(
    join(dir, 'agate.yaml'),
    'verify: { engine: jev-first, tolerance: 0.02 }\nmodels: { judge: anthropic/judge }',
  );
  expect(await json(...EVAL)).toMatchObject({
    tolerance: 0.02,
    judges: [
      {
        name: 'typesafe/jev-1.13.0 then anthropic/judge',
        accuracy: { count: 4, of: 5 },
        unusable: { count: 1 },
        wentOn: { count: 3, of: 6, value: 0.5 },
        mistakes: { falsePasses: ['c3'] },
      },
    ],
  });
  expect(model.requests).toHaveLength(3);
  const { stdout } = await cli(...EVAL, '--judge', 'jev-first', '--tolerance', '0.001');
  expect(stdout).toMatch(/Went on to the LLM +4\/6 66\.7%.*Went on \(1\): .*verify\.tolerance, which is 0\.001/s);
});

test('a refused key of Jev stops a run of jev-first too', async () => {
  const { cli, model } = await bench({ jev: () => ({ status: 401 }) });
  expect(await cli(...EVAL, '--judge', 'jev-first')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Fix the key/),
  });
  expect(model.requests).toEqual([]);
});

test('the starter panel runs on the configured judge', async () => {
  const { dir, json } = await bench();
  await writeFile(join(dir, 'agate.yaml'), 'verify: { engine: jev }');
  const { cases, judges } = await json('judge', 'eval', resolve('examples/judge-panel.jsonl'));
  expect(judges).toMatchObject([{ name: 'typesafe/jev-1.13.0', accuracy: { of: cases }, falsePasses: { value: 1 } }]);
});

test.for([
  [[...EVAL, '--judge', 'sonnet'], 'names no judge'],
  [[...EVAL, '--judge', 'openrouter/typesafe/jev-1.13'], 'Set OPENROUTER_API_KEY'],
  [[...EVAL, '--judge', 'jev', '--judge', 'typesafe/jev-1.13.0'], 'named twice'],
  [[...EVAL, '--out', '.'], 'not a run'],
  [['judge', 'report'], 'No run is stored'],
])('%j is refused before any call', async ([args, message]) => {
  const { cli, model, jev } = await bench();
  expect(await cli(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect([...model.requests, ...jev.requests]).toEqual([]);
});
