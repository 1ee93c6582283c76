import fc from 'fast-check';
import { expect, test } from 'vitest';
import { boundIndex } from '../../libs/crucible/bootstrap.js';
import { decide } from '../../libs/crucible/decide.js';
import { evidenceSchema } from '../../libs/crucible/evidence.js';
import { check } from '../../libs/crucible/input.js';
import { runAgate } from '../support/agate-process.js';
import { openLab } from './lab.js';

const RULE = {
  minimumTasks: 6,
  minimumFamilies: 6,
  minimumCandidateMean: 0.5,
  materiality: 0.25,
  confidence: 0.885,
  bootstrapSamples: 10_000,
};
const LAX = { ...RULE, minimumTasks: 0, minimumFamilies: 0, minimumCandidateMean: 0, materiality: 0 };

/** An arm has, for each task, a reward or a list of one for each trial. */
function evidence(baseline, candidate, { families = [], ...rest } = {}) {
  const rows = (arm) =>
    arm.flatMap((each, at) =>
      [each].flat().map((reward, trial) => ({ task: `t${at}`, trial, status: 'completed', reward })),
    );
  const tasks = baseline.map((_, at) => ({ id: `t${at}`, family: `f${families[at] ?? at}` }));
  const trials = [baseline[0]].flat().length;
  return { promotion: RULE, trials, tasks, baseline: rows(baseline), candidate: rows(candidate), ...rest };
}

const r14 = (rest = {}) => evidence([1, 0, 0, 1, 1, 0], [1, 1, 1, 1, 1, 0], rest);

test("GEODE's run r14 is kept, and is rejected at confidence 0.95", () => {
  const figures = { baselineMean: 0.5, candidateMean: 5 / 6, improvement: 1 / 3 };
  expect(decide(r14())).toEqual({ verdict: 'KEEP', reasons: [], ...figures, lowerBound: 1 / 6 });
  expect(decide(r14({ promotion: { ...RULE, confidence: 0.95 } }))).toEqual({
    verdict: 'REJECT',
    reasons: ['bound_not_above_zero'],
    ...figures,
    lowerBound: 0,
  });
});

test('the index of the bound is the one worked out on paper', () => {
  expect([boundIndex(0.95, 10_000), boundIndex(0.885, 10_000), boundIndex(0.9, 15), boundIndex(0.999, 1)]).toEqual([
    499, 1149, 1, 0,
  ]);
});

test('trials are averaged, then tasks, so a large family counts once', () => {
  const [none, half, all] = [
    [0, 0],
    [1, 0],
    [1, 1],
  ];
  const given = evidence([none, none, none, half], [all, all, half, none], { families: [0, 0, 0, 1] });
  const { baselineMean, candidateMean, improvement } = decide(given);
  expect(baselineMean).toBe(0.25);
  expect(candidateMean).toBeCloseTo(5 / 12, 12);
  expect(improvement).toBeCloseTo(1 / 6, 12);
});

test('rounding neither makes a gain nor takes one away', () => {
  expect(decide(evidence([[0.3, 0]], [[0.1, 0.2]], { promotion: LAX })).verdict).toBe('REJECT');
  expect(decide(evidence([0.45], [0.7], { promotion: { ...LAX, materiality: 0.25 } })).verdict).toBe('KEEP');
});

test.for([
  ['missing_row', (given) => given.candidate.pop()],
  ['doubled_row', (given) => given.baseline.push(given.baseline[0])],
  ['unexpected_row', (given) => given.candidate.push({ ...given.candidate[0], trial: 1 })],
  ['unexpected_row', (given) => given.candidate.push({ ...given.candidate[0], task: 'other' })],
  ['infrastructure_error', (given) => Object.assign(given.baseline[2], { status: 'infrastructure_error' })],
  ['other_contract', (given) => Object.assign(given.candidate[0], { contract: 'b' })],
])('%s is INVALID, with no figures', ([reason, spoil]) => {
  const given = r14({ contract: 'a' });
  spoil(given);
  const figures = { baselineMean: null, candidateMean: null, improvement: null, lowerBound: null };
  expect(decide(given)).toEqual({ verdict: 'INVALID', reasons: [reason], ...figures });
});

test('a REJECT gives every reason', () => {
  const rest = { budget: { usd: 1, calls: 5 }, spent: { usd: 1.01, calls: 5 }, vetoes: ['unsafe'] };
  expect(decide(evidence([1, 0], [0, 0], rest)).reasons).toEqual([
    'too_few_tasks',
    'too_few_families',
    'candidate_mean_too_low',
    'improvement_not_material',
    'bound_not_above_zero',
    'over_budget:usd',
    'veto:unsafe',
  ]);
});

const anyEvidence = fc
  .tuple(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 3 }))
  .chain(([tasks, trials]) => {
    const exactly = (item, length) => fc.array(item, { minLength: length, maxLength: length });
    const arm = exactly(
      exactly(
        fc.nat(10).map((tenths) => tenths / 10),
        trials,
      ),
      tasks,
    );
    const confidence = fc.double({ min: 0.01, max: 0.99, noNaN: true });
    return fc
      .tuple(arm, arm, exactly(fc.nat(4), tasks), confidence)
      .map(([a, b, families, confidence]) =>
        evidence(a, b, { families, promotion: { ...LAX, confidence, bootstrapSamples: 200 } }),
      );
  });
const shuffled = (draw, items) => draw(fc.shuffledSubarray, items, { minLength: items.length });

test('the order of rows and tasks never changes a decision', () => {
  const verdicts = new Set();
  const property = fc.property(anyEvidence, fc.nat(5), fc.gen(), (given, spoil, draw) => {
    if (spoil === 1) given.candidate.push({ ...given.candidate[0], reward: 1 });
    const [tasks, baseline, candidate] = [given.tasks, given.baseline, given.candidate].map((each) =>
      shuffled(draw, each),
    );
    verdicts.add(decide(given).verdict);
    expect(decide({ ...given, tasks, baseline, candidate })).toEqual(decide(given));
  });
  fc.assert(property, { seed: 14, numRuns: 300 });
  expect(verdicts.size).toBe(3);
});

test('identical arms are never kept, under the laxest rule', () => {
  const property = fc.property(anyEvidence, fc.gen(), (given, draw) => {
    const decision = decide({ ...given, candidate: shuffled(draw, given.baseline) });
    expect(decision).toMatchObject({ verdict: 'REJECT', improvement: 0, lowerBound: 0 });
  });
  fc.assert(property, { seed: 14, numRuns: 300 });
});

test.for([
  ['promotion.confidence', { promotion: { ...RULE, confidence: 95 } }],
  ['promotion.materiality: Missing', { promotion: { ...RULE, materiality: undefined } }],
  ['promotion.bootstrapSamples', { promotion: { ...RULE, bootstrapSamples: 1e12 } }],
  ['candidate[0].reward', { candidate: [{ task: 't0', trial: 0, status: 'completed' }] }],
  ['baseline[0].status', { baseline: [{ task: 't0', trial: 0, status: 'fine' }] }],
  ['tasks[1].id', { tasks: [r14().tasks[0], r14().tasks[0]] }],
  ['vetos: Unknown key', { vetos: ['unsafe'] }],
])('malformed evidence names %s', ([key, change]) => {
  expect(() => check(evidenceSchema, r14(change), 'the file')).toThrow(key);
});

test('the command needs no config or program, exits 0 for any verdict, and reads a file as people save it', async () => {
  const { dir, write } = openLab();
  write('agate.yaml', 'not: [valid');
  write('keep.json', `\uFEFF${JSON.stringify(r14(), null, 2).replaceAll('\n', '\r\n')}\r\n\r\n`);
  write('invalid.json', JSON.stringify(r14({ candidate: [] })));
  write('cut.json', '{"trials": 1');
  const [keep, invalid, cut] = await Promise.all(
    ['keep', 'invalid', 'cut'].map((name) =>
      runAgate(dir, { PATH: '' }, ['crucible', 'decide', `${name}.json`, '--json']),
    ),
  );
  expect([keep.code, invalid.code, cut.code]).toEqual([0, 0, 1]);
  expect(JSON.parse(keep.stdout)).toEqual(decide(r14()));
  expect(JSON.parse(invalid.stdout)).toMatchObject({ verdict: 'INVALID', lowerBound: null });
  expect(cut.stderr).toMatch(/^cut.json is not JSON/);
});
