import { group, quantile, sum } from 'd3-array';
import { randomLcg } from 'd3-random';

export interface Clustered {
  cluster: string;
}

/** A figure and its 95% interval, which is missing when the data cannot give one. */
export interface Estimate {
  value: number;
  interval?: [low: number, high: number];
}

/** `value` is missing when there was nothing to count. */
export interface Rate extends Partial<Estimate> {
  count: number;
  of: number;
}

const Z_95 = 1.959963984540054;
const RESAMPLES = 2000;
/** Fixed, so that the same replies always give the same report. */
const SEED = 0.5;

const clustersOf = <Row extends Clustered>(rows: readonly Row[]): Row[][] => [
  ...group(rows, ({ cluster }) => cluster).values(),
];

export function wilson(share: number, size: number): [number, number] {
  const pull = Z_95 ** 2 / size;
  const centre = (share + pull / 2) / (1 + pull);
  const half = (Z_95 * Math.sqrt((share * (1 - share) + pull / 4) / size)) / (1 + pull);
  return [share === 0 ? 0 : centre - half, share === 1 ? 1 : centre + half];
}

/**
 * A share with Wilson's interval, which unlike a bootstrap stays wide when no error was seen. Cases that go right or
 * wrong together count as fewer: the sample size is the one that gives the variance found between the clusters.
 */
export function rate<Row extends Clustered>(rows: readonly Row[], counts: (row: Row) => boolean): Rate {
  const count = rows.filter(counts).length;
  const of = rows.length;
  if (of === 0) return { count, of };
  const value = count / of;
  const clusters = clustersOf(rows);
  const variance = sum(clusters, (each) => (each.filter(counts).length - value * each.length) ** 2) / of ** 2;
  const showsNoSpread = count === 0 || count === of || clusters.length === 1;
  const size = showsNoSpread ? clusters.length : Math.min(of, (value * (1 - value)) / variance);
  return { count, of, value, interval: wilson(value, size) };
}

/** A statistic with a percentile interval, from drawing whole clusters with replacement. */
export function bootstrap<Row extends Clustered>(
  rows: readonly Row[],
  statistic: (rows: readonly Row[]) => number | undefined,
): Estimate | undefined {
  const value = statistic(rows);
  if (value === undefined) return undefined;
  const clusters = clustersOf(rows);
  if (clusters.length < 2) return { value };
  const random = randomLcg(SEED);
  const draw = (): Row[] => {
    const drawn: Row[] = [];
    for (const _ of clusters) for (const row of clusters[Math.floor(random() * clusters.length)] ?? []) drawn.push(row);
    return drawn;
  };
  const values = Array.from({ length: RESAMPLES }, () => statistic(draw()));
  const [low, high] = [quantile(values, 0.025), quantile(values, 0.975)];
  return low === undefined || high === undefined ? { value } : { value, interval: [low, high] };
}

/** The chance that a positive row scores above a negative one, with a tie as half. It needs rows of both kinds. */
export function auroc<Row>(
  rows: readonly Row[],
  score: (row: Row) => number,
  isPositive: (row: Row) => boolean,
): number | undefined {
  const positives = rows.filter(isPositive).length;
  const pairs = positives * (rows.length - positives);
  if (pairs === 0) return undefined;
  let wins = 0;
  let negativesBelow = 0;
  for (const [, tied] of [...group(rows, score)].sort(([a], [b]) => a - b)) {
    const tiedPositives = tied.filter(isPositive).length;
    wins += tiedPositives * (negativesBelow + (tied.length - tiedPositives) / 2);
    negativesBelow += tied.length - tiedPositives;
  }
  return wins / pairs;
}
