import { createHash } from 'node:crypto';
import { group, mean, sort, sum } from 'd3-array';
import { auroc, bootstrap, type Clustered, type Estimate, type Rate, rate } from './statistics.js';

/** A usable verdict that came with a probability. */
export interface Forecast extends Clustered {
  passProbability: number;
  passed: boolean;
  shouldPass: boolean;
}

export interface Bin {
  /** The bin holds probabilities from here to the next tenth. */
  from: number;
  count: number;
  meanProbability: number;
  passShare: number;
}

/** A rule that doubts each verdict whose certainty is at most `certainty`. The rates are of the held-out cases. */
export interface Threshold {
  certainty: number;
  chosenOn: number;
  reportedOn: number;
  errorsDoubted: Rate;
  rightDoubted: Rate;
  accuracyOfRest: Rate;
}

export interface ProbabilityReport {
  /** Whether the probabilities mean what they say. */
  calibration: { brier?: Estimate; expectedError?: Estimate; bins: Bin[] };
  /** Whether the judge is less sure when it is wrong. A judge can be good at either and poor at the other. */
  errorDetection: { auroc?: Estimate; threshold?: Threshold };
}

const isError = ({ passed, shouldPass }: Forecast): boolean => passed !== shouldPass;

/** The probability that the judge gave to its own verdict. Rounded, so that 1 - 0.7 ties with 0.3. */
const certaintyOf = ({ passed, passProbability }: Forecast): number =>
  Math.round((passed ? passProbability : 1 - passProbability) * 1e9) / 1e9;

const brier = (rows: readonly Forecast[]): number | undefined =>
  mean(rows, (row) => (row.passProbability - Number(row.shouldPass)) ** 2);

function binsOf(rows: readonly Forecast[]): Bin[] {
  const byTenth = group(rows, ({ passProbability }) => Math.min(9, Math.floor(passProbability * 10)));
  return sort(byTenth, ([tenth]) => tenth).map(([tenth, held]) => ({
    from: tenth / 10,
    count: held.length,
    meanProbability: sum(held, (row) => row.passProbability) / held.length,
    passShare: sum(held, (row) => Number(row.shouldPass)) / held.length,
  }));
}

const expectedError = (rows: readonly Forecast[]): number =>
  sum(binsOf(rows), (bin) => bin.count * Math.abs(bin.meanProbability - bin.passShare)) / rows.length;

/** Two halves that share no cluster. Only the clusters' names decide, and never a verdict or a label. */
export function split<Row extends Clustered>(rows: readonly Row[]): [choosing: Row[], heldOut: Row[]] {
  const byCluster = group(rows, ({ cluster }) => cluster);
  const shuffled = sort(byCluster, ([name]) => createHash('sha256').update(name).digest('hex'));
  const half = (parity: number): Row[] => shuffled.flatMap(([, each], at) => (at % 2 === parity ? each : []));
  return [half(0), half(1)];
}

/** The lowest cut with the most of Youden's J: the share of errors doubted, less that of right verdicts doubted. */
export function bestCut(rows: readonly Forecast[]): number | undefined {
  const errors = rows.filter(isError).length;
  const right = rows.length - errors;
  let best: { cut?: number; gain: number } = { gain: 0 };
  // J times errors times right, which is a whole number, so that ties are exact.
  let gain = 0;
  for (const [cut, tied] of sort(group(rows, certaintyOf), ([certainty]) => certainty)) {
    gain += sum(tied, (row) => (isError(row) ? right : -errors));
    if (gain > best.gain) best = { cut, gain };
  }
  return best.cut;
}

function thresholdOf(rows: readonly Forecast[]): Threshold | undefined {
  const [choosing, heldOut] = split(rows);
  const certainty = bestCut(choosing);
  if (certainty === undefined || heldOut.length === 0) return undefined;
  const isDoubted = (row: Forecast): boolean => certaintyOf(row) <= certainty;
  const isRight = (row: Forecast): boolean => !isError(row);
  const rest = heldOut.filter((row) => !isDoubted(row));
  return {
    certainty,
    chosenOn: choosing.length,
    reportedOn: heldOut.length,
    errorsDoubted: rate(heldOut.filter(isError), isDoubted),
    rightDoubted: rate(heldOut.filter(isRight), isDoubted),
    accuracyOfRest: rate(rest, isRight),
  };
}

export const probabilityReport = (rows: readonly Forecast[]): ProbabilityReport => ({
  calibration: { brier: bootstrap(rows, brier), expectedError: bootstrap(rows, expectedError), bins: binsOf(rows) },
  errorDetection: {
    auroc: bootstrap(rows, (drawn) => auroc(drawn, (row) => -certaintyOf(row), isError)),
    threshold: thresholdOf(rows),
  },
});
