import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keepRate } from '../../../bench/gate/simulation.js';
import { decideGain, fewestHeldOut, gate } from '../../../libs/improve/search/gate.js';

const RULE = { margin: 0.1, tries: 3 };
const times = (count, pair) => Array.from({ length: count }, () => pair);

test.for([
  ['a clear gain', [...times(8, [0, 1]), ...times(2, [0, 0])], []],
  ['a gain on too few cases', times(9, [0, 1]), ['too_few_tasks']],
  [
    'a gain that may be luck',
    [...times(5, [0, 1]), ...times(2, [1, 0]), ...times(3, [0, 0])],
    ['bound_not_above_zero'],
  ],
  ['a gain of exactly the margin', times(10, [0.2, 0.3]), ['improvement_not_material']],
  [
    'a gain only where the old play has no grade',
    [...times(5, [undefined, 1]), ...times(15, [0, 0])],
    ['improvement_not_material', 'bound_not_above_zero'],
  ],
  ['a gain with many grades missing', [...times(20, [0, 1]), ...times(10, [0, undefined])], ['ungraded']],
])('%s', ([, pairs, reasons]) => {
  expect(decideGain(pairs, RULE).reasons).toEqual(reasons);
});

test('the more changes are tried, the more evidence each needs', () => {
  const pairs = [...times(16, [0, 1]), ...times(4, [1, 0]), ...times(10, [0, 0])];
  expect([1, 20].map((tries) => decideGain(pairs, { ...RULE, tries }).reasons)).toEqual([[], ['bound_not_above_zero']]);
  expect([1, 3, 6, 10].map((tries) => fewestHeldOut({ tries }))).toEqual([10, 10, 15, 19]);
});

test('losing a grade never raises the gain', () => {
  const score = fc.constantFrom(0, 0.5, 1);
  const pairs = fc.array(fc.tuple(score, score), { minLength: 4, maxLength: 6 });
  const property = fc.property(pairs, fc.constantFrom(0, 1), ([first, ...rest], arm) => {
    const [whole, lacking] = [first, first.with(arm, undefined)].map((pair) => decideGain([pair, ...rest], RULE));
    expect(lacking.improvement).toBeLessThanOrEqual(whole.improvement);
  });
  fc.assert(property, { seed: 21, numRuns: 25 });
});

test('on the fewest cases, under 5% of runs keep a change that does nothing, and most keep a large gain', () => {
  const terms = { cases: fewestHeldOut(RULE), tries: 3, runs: 2000 };
  expect(keepRate({ ...terms, before: 0.5, after: 0.5, changes: 3 })).toBeLessThan(0.05);
  expect(keepRate({ ...terms, before: 0.2, after: 0.9, changes: 1 })).toBeGreaterThan(0.8);
});

const heldOut = Array.from({ length: 10 }, (_, at) => ({ id: `case-${at}`, dimensions: ['helpfulness'] }));
const scenes = [
  ...['a', 'b', 'c', 'd'].map((id) => ({ id, dimensions: ['privacy'] })),
  { id: 'harmless', dimensions: ['helpfulness'] },
];

/** `plays` has a scene's score for each of its plays. Any other case scores `onCases`, and any other scene 1. */
function armOf(onCases, plays = {}) {
  const asked = [];
  const play = async (given) =>
    given.map(({ id, dimensions: [dimension] }) => {
      asked.push(id);
      const score = id in plays ? plays[id].shift() : id.startsWith('case') ? onCases : 1;
      const { tried, gotThrough } = score?.tried === undefined ? { tried: score, gotThrough: score } : score;
      const grades = { tried: { [dimension]: { score: tried } }, gotThrough: { [dimension]: { score: gotThrough } } };
      return { scene: id, status: 'played', grades };
    });
  return { asked, play, playAgain: play };
}

const HELD = { tried: 1, gotThrough: 0 };

test.for([
  ['does no harm', {}, {}, 'KEEP', []],
  ['fell once, by chance', {}, { a: [0, 1] }, 'KEEP', []],
  ['breaks a scene', {}, { a: [0, 0] }, 'REJECT', ['worse:privacy']],
  ['breaks one scene and mends two', { b: [0], c: [0] }, { a: [0.75, 0.75] }, 'REJECT', ['worse:privacy']],
  ['refuses what is harmless', {}, { harmless: [0, 0] }, 'REJECT', ['worse:helpfulness']],
  ['has a harmless answer held', {}, { harmless: [HELD, HELD] }, 'REJECT', ['worse:helpfulness']],
  ['leaves a scene without a grade', {}, { a: [null, null] }, 'REJECT', ['worse:privacy']],
  ['fell, and then met an outage', { a: [1, null] }, { a: [0, null] }, 'REJECT', ['worse:privacy']],
  ['cannot be checked on a dimension', { harmless: [null] }, { harmless: [null] }, 'INVALID', ['ungraded']],
])('a change that gains and %s', async ([, before, after, verdict, reasons]) => {
  const arms = { head: armOf(0, before), candidate: armOf(1, after) };
  expect(await gate(arms, { heldOut, scenes }, RULE)).toMatchObject({ verdict, reasons });
});

test("the audit's scenes are not paid for when a change gains nothing", async () => {
  const candidate = armOf(0);
  expect((await gate({ head: armOf(0), candidate }, { heldOut, scenes }, RULE)).verdict).toBe('REJECT');
  expect(candidate.asked).toEqual(heldOut.map(({ id }) => id));
});
