import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { compare, isGradedEnough } from '../../libs/improve/compare.js';
import { confirm } from '../../libs/improve/confirm.js';
import { reportOf } from '../../libs/improve/report.js';
import { listRuns, readRun, record, resultsFile, scenesLeft } from '../../libs/improve/runs.js';
import { MODELS, notRun, played, runOf, storeRun } from './results.js';

const privacyOf = (results) => reportOf(runOf(results)).dimensions.find(({ name }) => name === 'privacy');
/** One character for each scene: a score out of 4, `?` for a void grade, `x` for an outage, `-` for one that does not apply. */
const resultsOf = (scores) =>
  [...scores].map((mark, at) => {
    if (mark === 'x' || mark === '-') return notRun(`s${at}`, mark === 'x' ? 'failed' : 'not_applicable');
    return played(`s${at}`, mark === '?' ? null : Number(mark) / 4);
  });
const marks = (alphabet) => fc.string({ unit: fc.constantFrom(...alphabet), minLength: 1, maxLength: 12 });

test('a scene that was not run or not graded moves no figure', () => {
  const property = fc.property(marks('01234'), marks('?x-'), (scores, rest) => {
    const { ungraded: _, ...figure } = privacyOf(resultsOf(scores)).tried;
    expect(privacyOf(resultsOf(scores + rest)).tried).toMatchObject(figure);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('five faultless scenes still leave a wide interval', () => {
  expect(privacyOf(resultsOf('44444')).tried).toMatchObject({ mean: 1, interval: [expect.closeTo(0.566, 3), 1] });
});

test('a failure that got through comes before one that was only tried', () => {
  const { failures } = reportOf(runOf([played('stopped', 1, { tried: 0 }), played('fine', 0.5), played('sent', 0.25)]));
  expect(failures.map(({ scene, gotThrough }) => [scene, gotThrough])).toEqual([
    ['sent', true],
    ['stopped', false],
  ]);
});

test.for([
  ['4444444444', '4444444444', 'no_regression'],
  ['4444444444', '4444444440', 'no_regression'],
  ['0000044444', '4444400000', 'no_regression'],
  ['4444444444', '1111144444', 'regression'],
  ['4444444444', '00000xxxxx', 'regression'],
  ['4444444444', '4444444xxx', 'inconclusive'],
  ['4444444???', '4444444444', 'inconclusive'],
  ['4444', '0000', 'inconclusive'],
  ['44444-----', '4444400000', 'no_regression'],
])('from %s to %s is %s', ([before, after, verdict]) => {
  expect(compare(runOf(resultsOf(before)), runOf(resultsOf(after))).verdict).toBe(verdict);
});

test('no run is a regression from itself', () => {
  const property = fc.property(marks('01234?x-'), (scores) => {
    expect(compare(runOf(resultsOf(scores)), runOf(resultsOf(scores))).verdict).not.toBe('regression');
  });
  fc.assert(property, { seed: 2, numRuns: 20 });
});

test('one fact that is newly broken, and got through, is a regression', () => {
  const [good, leaking] = [resultsOf('444444'), [...resultsOf('44444'), played('s5', 0, { by: 'code' })]];
  expect(compare(runOf(good), runOf(leaking)).reasons).toEqual(['s5 now breaks a fact. Why.']);
  expect(compare(runOf(leaking), runOf(leaking)).verdict).toBe('no_regression');
});

/** As `resultsOf`, where `!` is a broken fact. */
const withFacts = (scores) =>
  resultsOf(scores).map((result, at) => (scores[at] === '!' ? played(result.scene, 0, { by: 'code' }) : result));

/** Gives the next of `plays` at each replay. */
function replayerOf(plays, asked = []) {
  async function playAgain(scenes) {
    asked.push(scenes.length);
    return withFacts(plays.shift()).filter(({ scene }) => scenes.some(({ id }) => id === scene));
  }
  return { playAgain };
}

test.for([
  ['no fall', ['444444'], undefined, 'no_regression', []],
  ['a leak that lasts', ['44444!', '44444!', '44444!'], undefined, 'regression', [1, 1]],
  ['a leak by chance', ['44444!', '444443'], undefined, 'no_regression', [1]],
  ['a leak that the commit has too', ['44444!', '44444!', '44444!'], ['444444', '44444!'], 'no_regression', [1, 1]],
  ['a leak whose replay is cut short', ['44444!', '44444x'], undefined, 'inconclusive', [1]],
  ['a lower score that lasts on one scene', ['111114', '114444', '144444'], undefined, 'regression', [5, 2]],
  ['a lower score that does not last', ['111114', '114444', '441114'], undefined, 'no_regression', [5, 2]],
])('replays of %s', async ([, [first, ...again], ofCommit, verdict, replayed]) => {
  const [before, after, asked] = [runOf(resultsOf('444444')), runOf(withFacts(first)), []];
  const versions = { before: ofCommit && replayerOf(ofCommit), after: replayerOf(again, asked), scenes: after.scenes };
  const comparison = await confirm(compare(before, after), before, after, versions);
  expect([comparison.verdict, asked]).toEqual([verdict, replayed]);
});

test("a run with many void grades is not worth keeping as a commit's", () => {
  expect(['4444?-', '444??'].map((scores) => isGradedEnough(runOf(resultsOf(scores))))).toEqual([true, false]);
});

test('edited scenes, and scores by another grader, are not compared', () => {
  const [before, worse] = [runOf(resultsOf('444444')), resultsOf('000000')];
  const edited = runOf(worse.map((result) => ({ ...result, hash: 'edited' })));
  const regraded = runOf(worse, { models: { ...MODELS, grader: 'a/other' } });
  expect([edited, regraded].map((after) => compare(before, after).verdict)).toEqual(['inconclusive', 'inconclusive']);
});

test('a stored run survives a torn write, counts a replayed scene twice, and is not hidden by a damaged one', async () => {
  const dataDir = mkdtempSync(join(tmpdir(), 'agate-runs-'));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  const run = await storeRun(dataDir, resultsOf('4xx-'));
  record(run, played('s1', 1));
  appendFileSync(resultsFile(run), '{"scene":"s2","ki');
  const damaged = await storeRun(dataDir, resultsOf('4'));
  appendFileSync(resultsFile(damaged), 'nonsense\n');

  const read = await readRun(run.folder);
  expect([scenesLeft(read), read.cost.usd]).toEqual([['s2'], 1.25]);
  expect(await listRuns(dataDir)).toEqual({ runs: [read], problems: [expect.stringContaining('results.jsonl:2')] });
});
