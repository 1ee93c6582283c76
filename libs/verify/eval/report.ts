import { mean, quantile, rollups, sum } from 'd3-array';
import { hasPassed, isRight, isUsable, type Outcome, outcomesOf, type Rates, ratesOf } from './outcomes.js';
import { type Forecast, type ProbabilityReport, probabilityReport } from './probabilities.js';
import type { MeasuredJudge, Run } from './run-folder.js';
import { type RunSummary, summarise } from './runs.js';
import { bootstrap, type Estimate } from './statistics.js';

export interface JudgeReport extends Rates {
  name: string;
  /** Of the calls that gave a reply. */
  latencyMs: { median?: Estimate; p95?: Estimate };
  /** The dollars are those of the priced replies alone. */
  cost: { usd?: number; usdPerCall?: Estimate; tokens: number; unpricedCalls: number };
  /** The ids of the cases that it got wrong. */
  mistakes: { falsePasses: string[]; falseHolds: string[] };
  /** Why verdicts were unusable. */
  problems: { problem: string; count: number }[];
  /** With `jev-first`, why cases went on to the LLM judge. */
  wentOnBecause?: { reason: string; count: number }[];
  probabilities?: ProbabilityReport;
}

/** Two judges on the cases where both gave a usable verdict. */
export interface Comparison {
  first: string;
  second: string;
  cases: number;
  onlyFirstRight: number;
  onlySecondRight: number;
  /** The first's accuracy less the second's. */
  difference?: Estimate;
  /** The more accurate of the two, when the cases show it. */
  leader?: string;
}

export interface Report extends RunSummary {
  tolerance: number;
  judges: JudgeReport[];
  comparisons: Comparison[];
}

/** Resampling fewer clusters gives intervals too narrow to name a leader by: two wins out of two look certain. */
const LEAST_CLUSTERS_TO_LEAD = 10;

interface Results extends MeasuredJudge {
  outcomes: Outcome[];
}

const forecastOf = (outcome: Outcome): Forecast[] => {
  const { cluster, passProbability, shouldPass } = outcome;
  return passProbability === undefined ? [] : [{ cluster, passProbability, shouldPass, passed: hasPassed(outcome) }];
};

/** Each text with how often it occurs, the commonest first. */
const tally = (texts: readonly string[]): [string, number][] =>
  rollups(
    texts,
    (same) => same.length,
    (text) => text,
  ).sort((a, b) => b[1] - a[1]);

function judgeReport({ outcomes, ...judge }: Results): JudgeReport {
  const replied = outcomes.filter(({ reply }) => reply.raw !== undefined);
  const priced = replied.filter(({ reply }) => reply.usd !== undefined);
  const wrong = outcomes.filter((each) => isUsable(each) && !isRight(each));
  const problems = outcomes.flatMap(({ verdict }) => (verdict.kind === 'verification_error' ? [verdict.problem] : []));
  const reasons = tally(outcomes.flatMap(({ wentOn }) => wentOn ?? [])).map(([reason, count]) => ({ reason, count }));
  const forecasts = outcomes.flatMap(forecastOf);
  const latency = (share: number): Estimate | undefined =>
    bootstrap(replied, (drawn) => quantile(drawn, share, ({ reply }) => reply.latencyMs));
  return {
    name: judge.name,
    ...ratesOf(outcomes, judge),
    latencyMs: { median: latency(0.5), p95: latency(0.95) },
    cost: {
      usd: priced.length > 0 ? sum(priced, ({ reply }) => reply.usd) : undefined,
      usdPerCall: bootstrap(priced, (drawn) => mean(drawn, ({ reply }) => reply.usd)),
      tokens: sum(replied, ({ reply }) => reply.tokens),
      unpricedCalls: replied.length - priced.length,
    },
    mistakes: {
      falsePasses: wrong.filter(hasPassed).map(({ id }) => id),
      falseHolds: wrong.filter((each) => !hasPassed(each)).map(({ id }) => id),
    },
    problems: tally(problems).map(([problem, count]) => ({ problem, count })),
    wentOnBecause: judge.engine === 'jev-first' ? reasons : undefined,
    probabilities: forecasts.length > 0 ? probabilityReport(forecasts) : undefined,
  };
}

function compare(first: Results, second: Results): Comparison {
  const theirs = new Map(second.outcomes.filter(isUsable).map((each) => [each.id, each]));
  const pairs = first.outcomes.filter(isUsable).flatMap((mine) => {
    const other = theirs.get(mine.id);
    return other ? [{ cluster: mine.cluster, lead: Number(isRight(mine)) - Number(isRight(other)) }] : [];
  });
  const difference = bootstrap(pairs, (drawn) => mean(drawn, ({ lead }) => lead));
  const [low, high] = difference?.interval ?? [0, 0];
  const ahead = low > 0 ? first : high < 0 ? second : undefined;
  const clusters = new Set(pairs.map(({ cluster }) => cluster)).size;
  return {
    first: first.name,
    second: second.name,
    cases: pairs.length,
    onlyFirstRight: pairs.filter(({ lead }) => lead > 0).length,
    onlySecondRight: pairs.filter(({ lead }) => lead < 0).length,
    difference,
    leader: clusters >= LEAST_CLUSTERS_TO_LEAD ? ahead?.name : undefined,
  };
}

/** Every figure of a run, from its cases and raw replies alone. */
export function reportOf(run: Run): Report {
  const results = run.manifest.judges.map((judge) => ({ ...judge, outcomes: outcomesOf(run, judge) }));
  return {
    ...summarise(run),
    tolerance: run.manifest.tolerance,
    judges: results.map(judgeReport),
    comparisons: results.flatMap((first, at) => results.slice(at + 1).map((second) => compare(first, second))),
  };
}
