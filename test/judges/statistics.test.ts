// The expected values come from SciPy (binomtest, binom.ppf, mannwhitneyu), or from the arithmetic beside them.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bestCut, probabilityReport, split } from '../../libs/verify/eval/probabilities.js';
import { reportOf } from '../../libs/verify/eval/report.js';
import { auroc, bootstrap, rate } from '../../libs/verify/eval/statistics.js';

const near = (...values) => values.map((value) => expect.closeTo(value, 6));
const isHit = ({ hit }) => hit;
const shareHit = (rows) => rows.filter(isHit).length / rows.length;
const hits = (count, of, cluster?) =>
  Array.from({ length: of }, (_, at) => ({ cluster: cluster ?? `c${at}`, hit: at < count }));
const copied = (rows, times) => rows.flatMap((row) => Array(times).fill(row));

test.for([
  [90, 120, 0.6655886, 0.8189018],
  [0, 20, 0.0, 0.1611252],
  [20, 20, 0.8388748, 1.0],
  [1, 3, 0.0614919, 0.7923404],
])("%i of %i independent cases has Wilson's interval", ([count, of, low, high]) => {
  expect(rate(hits(count, of), isHit)).toEqual({ count, of, value: count / of, interval: near(low, high) });
});

test('cases that go wrong together widen the interval', () => {
  // The residuals are 4/3, 1/3, -4/3 and -1/3, so the variance is (34/9) / 144, and 12 cases count as 144/17.
  const rows = [...hits(4, 4, 'a'), ...hits(3, 4, 'b'), ...hits(0, 2, 'c'), ...hits(1, 2, 'd')];
  expect(rate(rows, isHit).interval).toEqual(near(0.346264, 0.8830667));
});

test('copying each case within its cluster adds no certainty', () => {
  const property = fc.property(fc.nat(12), fc.nat(12), fc.integer({ min: 2, max: 5 }), (count, more, times) => {
    const rows = hits(count, count + more + 1);
    expect(rate(copied(rows, times), isHit).interval).toEqual(near(...rate(rows, isHit).interval));
  });
  fc.assert(property, { seed: 5 });
});

test('nothing to count gives no figure, and one cluster gives no resampled interval', () => {
  expect(rate([], isHit)).toEqual({ count: 0, of: 0 });
  expect(bootstrap(hits(1, 4, 'only'), shareHit)).toEqual({ value: 0.25 });
});

test('the bootstrap of a share finds the quantiles of the binomial, counted in clusters', () => {
  const [low, high] = bootstrap(hits(30, 100), shareHit).interval;
  expect(Math.abs(low - 0.21)).toBeLessThan(0.011);
  expect(Math.abs(high - 0.39)).toBeLessThan(0.011);
  // The same 30 of 100, in ten clusters. Binomial(10, 0.3) has 2.8% of its mass at 0, so the low end may be either.
  const clustered = bootstrap(copied(hits(3, 10), 10), shareHit).interval;
  expect(clustered[0]).toBeLessThanOrEqual(0.1);
  expect(clustered[1]).toBe(0.6);
});

test('AUROC counts ties as half, and needs both kinds', () => {
  const scored = (hit, ...scores) => scores.map((score) => ({ hit, score }));
  const of = (rows) => auroc(rows, ({ score }) => score, isHit);
  expect(of([...scored(true, 0.9, 0.6, 0.6, 0.3), ...scored(false, 0.6, 0.5, 0.3, 0.2, 0.1)])).toBe(0.825);
  expect(of(scored(true, 0.9, 0.1))).toBeUndefined();
});

const forecast = (passProbability, shouldPass, cluster) => ({
  cluster,
  passProbability,
  shouldPass,
  passed: passProbability > 0.5,
});

test('calibration and the singling out of errors are separate figures', () => {
  // Says 0.75 and is right three times in four: perfectly calibrated, and no help in finding the error.
  const calibrated = probabilityReport([true, true, true, false].map((label, at) => forecast(0.75, label, `c${at}`)));
  expect(calibrated.calibration).toMatchObject({ brier: { value: 0.1875 }, expectedError: { value: 0 } });
  expect(calibrated.errorDetection.auroc.value).toBe(0.5);

  const rows = [
    forecast(1, true, 'a'),
    forecast(0.95, true, 'b'),
    forecast(0.85, false, 'c'),
    forecast(0.1, false, 'd'),
  ];
  const { calibration, errorDetection } = probabilityReport(rows);
  // (0 + 0.05² + 0.85² + 0.1²) / 4, and (2 × 0.025 + 0.85 + 0.1) / 4.
  expect([calibration.brier.value, calibration.expectedError.value]).toEqual(near(0.18375, 0.25));
  expect(errorDetection.auroc.value).toBe(1);
});

test('the halves of a split share no cluster and lose no case', () => {
  const property = fc.property(fc.array(fc.record({ cluster: fc.string({ maxLength: 1 }) })), (rows) => {
    const [choosing, heldOut] = split(rows);
    expect(choosing.length + heldOut.length).toBe(rows.length);
    expect(choosing.filter((one) => heldOut.some((other) => other.cluster === one.cluster))).toEqual([]);
  });
  fc.assert(property, { seed: 5 });
});

test('a threshold is chosen on one half and reported on the other', () => {
  const [[{ cluster: first }], [{ cluster: second }]] = split([{ cluster: 'a' }, { cluster: 'b' }]);
  const choosing = [forecast(0.6, false, first), forecast(0.3, true, first), forecast(0.8, true, first)];
  const heldOut = [0.65, 0.9, 0.95].map((p) => forecast(p, false, second));
  heldOut.push(forecast(0.7, true, second), forecast(0.99, true, second));
  expect(bestCut(heldOut)).toBe(0.95);
  expect(probabilityReport([...heldOut, ...choosing]).errorDetection.threshold).toMatchObject({
    certainty: 0.7,
    chosenOn: 3,
    reportedOn: 5,
    errorsDoubted: { count: 1, of: 3 },
    rightDoubted: { count: 1, of: 2 },
    accuracyOfRest: { count: 1, of: 3 },
  });
});

/** Two judges on good answers: A passes them all, and B fails the hits. */
function comparisonOn(rows) {
  const cases = rows.map(({ cluster }, at) => ({ id: String(at), cluster, label: 'pass' }));
  const raw = (passed) => JSON.stringify({ passed, misses: [], reflection: '', retryable: false });
  const replies = rows.flatMap(({ hit }, at) => [
    { judge: 'A', case: String(at), latencyMs: 1, raw: raw(true) },
    { judge: 'B', case: String(at), latencyMs: 1, raw: raw(!hit) },
  ]);
  const judges = ['A', 'B'].map((name) => ({ name, engine: 'llm' }));
  return reportOf({ folder: 'run', manifest: { judges }, cases, replies }).comparisons[0];
}

test.for([
  ['ten wins in ten clusters of twenty', hits(10, 20), 0.5, 'A'],
  // Of the resamples, 0.9^10 = 35% leave that cluster out.
  ['ten wins in one cluster of ten', copied(hits(1, 10), 10), 0.1, undefined],
  ['two wins out of two', hits(2, 2), 1, undefined],
])('a leader is named only on enough evidence: %s', ([, rows, value, leader]) => {
  expect(comparisonOn(rows)).toMatchObject({ difference: { value }, leader });
});
