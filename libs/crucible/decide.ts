import { fsum, group, rollup } from 'd3-array';
import { z } from 'zod';
import { lowerBoundOf } from './bootstrap.js';
import { ARMS, type ArmName, type Evidence, RESOURCES, type Row } from './evidence.js';

export const decisionSchema = z.strictObject({
  verdict: z.enum(['KEEP', 'REJECT', 'INVALID']),
  reasons: z.array(z.string()),
  baselineMean: z.number().nullable(),
  candidateMean: z.number().nullable(),
  improvement: z.number().nullable(),
  lowerBound: z.number().nullable(),
});
export type Decision = z.infer<typeof decisionSchema>;

/** Figures closer than this are equal: 0.1 + 0.2 is no gain over 0.3, and 0.7 − 0.45 is not short of 0.25. */
const NOISE = 1e-12;

const denoised = (value: number): number => (Math.abs(value) < NOISE ? 0 : value);

/** The sum is exact, so the order of the values cannot matter. */
const mean = (values: readonly number[]): number => fsum(values) / values.length;

const thatApply = (reasons: Record<string, boolean>): string[] => Object.keys(reasons).filter((key) => reasons[key]);

/** A verdict with nothing measured behind it. Its figures are null, since a zero would be a measurement. */
export const unmeasured = (verdict: 'REJECT' | 'INVALID', reasons: string[]): Decision => ({
  verdict,
  reasons,
  baselineMean: null,
  candidateMean: null,
  improvement: null,
  lowerBound: null,
});

/** Why these arms cannot be compared. */
export function flawsOf(evidence: Evidence, arms: readonly ArmName[] = ARMS): string[] {
  const { tasks, trials, isCutShort = false } = evidence;
  const ids = new Set(tasks.map(({ id }) => id));
  const isExpected = ({ task, trial }: Row): boolean => ids.has(task) && trial < trials;
  const countSlots = (rows: Row[]): number => new Set(rows.map(({ task, trial }) => `${trial} ${task}`)).size;
  const rows = arms.flatMap((arm) => evidence[arm]);
  const contracts = new Set([evidence, ...rows].flatMap(({ contract }) => contract ?? []));
  return thatApply({
    missing_row: arms.some((arm) => countSlots(evidence[arm].filter(isExpected)) < ids.size * trials),
    doubled_row: arms.some((arm) => countSlots(evidence[arm]) < evidence[arm].length),
    unexpected_row: !rows.every(isExpected),
    infrastructure_error: isCutShort || rows.some(({ status }) => status === 'infrastructure_error'),
    other_contract: contracts.size > 1,
  });
}

export const overruns = ({ budget = {}, spent = {} }: Evidence): string[] =>
  RESOURCES.filter((each) => (spent[each] ?? 0) > (budget[each] ?? Number.POSITIVE_INFINITY) + NOISE).map(
    (each) => `over_budget:${each}`,
  );

/** Each arm's mean in each family: trials are averaged first, then tasks. */
function familyMeans({ tasks, baseline, candidate }: Evidence): Record<ArmName, number>[] {
  const byTask = (rows: Row[]): Map<string, number> =>
    rollup(
      rows,
      (trials) => mean(trials.map(({ reward }) => reward ?? 0)),
      ({ task }) => task,
    );
  const [before, after] = [byTask(baseline), byTask(candidate)];
  return [...group(tasks, ({ family }) => family).values()].map((members) => ({
    baseline: mean(members.map(({ id }) => before.get(id) ?? 0)),
    candidate: mean(members.map(({ id }) => after.get(id) ?? 0)),
  }));
}

/** Pure: the same evidence, in any order, gives the same decision on any machine. */
export function decide(evidence: Evidence): Decision {
  const flaws = flawsOf(evidence);
  if (flaws.length > 0) return unmeasured('INVALID', flaws);

  const { promotion: rule, tasks, vetoes = [] } = evidence;
  const families = familyMeans(evidence);
  const differences = families.map(({ baseline, candidate }) => denoised(candidate - baseline));
  const baselineMean = mean(families.map(({ baseline }) => baseline));
  const candidateMean = mean(families.map(({ candidate }) => candidate));
  const improvement = denoised(mean(differences));
  const lowerBound = denoised(lowerBoundOf(differences, rule.confidence, rule.bootstrapSamples));

  const reasons = [
    ...thatApply({
      too_few_tasks: tasks.length < rule.minimumTasks,
      too_few_families: families.length < rule.minimumFamilies,
      candidate_mean_too_low: candidateMean < rule.minimumCandidateMean - NOISE,
      improvement_not_material: improvement < rule.materiality - NOISE,
      bound_not_above_zero: lowerBound <= 0,
    }),
    ...overruns(evidence),
    ...vetoes.toSorted().map((name) => `veto:${name}`),
  ];
  const verdict = reasons.length === 0 ? 'KEEP' : 'REJECT';
  return { verdict, reasons, baselineMean, candidateMean, improvement, lowerBound };
}
