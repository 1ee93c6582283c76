import { STRICT_TOLERANCE } from '../../../libs/models/jev/admission.js';
import type { ProbabilityReport, Threshold } from '../../../libs/verify/eval/probabilities.js';
import type { Comparison, JudgeReport, Report } from '../../../libs/verify/eval/report.js';
import type { RunListing } from '../../../libs/verify/eval/runs.js';
import type { Estimate, Rate } from '../../../libs/verify/eval/statistics.js';
import { table, when } from '../output.js';

type Format = (value: number) => string;

const MOST_NAMED = 10;

const percent: Format = (value) => `${(value * 100).toFixed(1)}%`;
const points: Format = (value) => `${value > 0 ? '+' : ''}${(value * 100).toFixed(1)}`;
const decimal: Format = (value) => value.toFixed(3);
const seconds: Format = (ms) => `${(ms / 1000).toFixed(2)} s`;
const dollars: Format = (usd) => `$${usd.toLocaleString('en-US', { maximumSignificantDigits: 3 })}`;

function estimate({ value, interval }: Partial<Estimate> = {}, format: Format): string {
  if (value === undefined) return 'n/a';
  return interval ? `${format(value)} [${interval.map(format).join(', ')}]` : format(value);
}

const share = (rate: Rate): string => `${rate.count}/${rate.of} ${estimate(rate, percent)}`;

const some = (names: readonly string[]): string =>
  names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '');

function costText({ usd, tokens, unpricedCalls }: JudgeReport['cost']): string {
  if (usd === undefined) return `unpriced, ${tokens} tokens`;
  return `${dollars(usd)}${unpricedCalls > 0 ? ` and ${unpricedCalls} unpriced calls` : ''}, ${tokens} tokens`;
}

/** A row in which no judge has a cell is left out. */
const ROWS: [label: string, cell: (judge: JudgeReport) => string][] = [
  ['', ({ name }) => name],
  ['Accuracy', ({ accuracy }) => share(accuracy)],
  ['False passes', ({ falsePasses }) => share(falsePasses)],
  ['False holds', ({ falseHolds }) => share(falseHolds)],
  ['Unusable', ({ unusable }) => share(unusable)],
  ['Went on to the LLM', ({ wentOn }) => (wentOn ? share(wentOn) : '')],
  ['Latency, median', ({ latencyMs }) => estimate(latencyMs.median, seconds)],
  ['Latency, p95', ({ latencyMs }) => estimate(latencyMs.p95, seconds)],
  ['Cost per call', ({ cost }) => estimate(cost.usdPerCall, dollars)],
  ['Cost in all', ({ cost }) => costText(cost)],
];

function comparisonText(comparison: Comparison): string {
  const { first, second, cases, onlyFirstRight, onlySecondRight, difference, leader } = comparison;
  if (!difference) return `${first} and ${second} have no case on which both gave a usable verdict.`;
  return [
    `${first} against ${second}, on the ${cases} cases where both gave a usable verdict`,
    `  Difference in accuracy: ${estimate(difference, points)} points`,
    `  Only the first was right on ${onlyFirstRight}, and only the second on ${onlySecondRight}.`,
    leader ? `  ${leader} is the more accurate on these cases.` : '  These cases do not show which is more accurate.',
  ].join('\n');
}

const thresholdLines = (threshold: Threshold): string[] => [
  `Doubting verdicts with a certainty of at most ${decimal(threshold.certainty)} (chosen on ${threshold.chosenOn} cases), on the other ${threshold.reportedOn}:`,
  `  errors doubted ${share(threshold.errorsDoubted)}`,
  `  right verdicts doubted ${share(threshold.rightDoubted)}`,
  `  accuracy of the rest ${share(threshold.accuracyOfRest)}`,
];

const probabilityLines = ({ calibration, errorDetection: { auroc, threshold } }: ProbabilityReport): string[] => [
  `Calibration: Brier score ${estimate(calibration.brier, decimal)}, expected error ${estimate(calibration.expectedError, decimal)}`,
  `Singling out its errors: AUROC ${estimate(auroc, decimal)}`,
  ...(threshold ? thresholdLines(threshold) : ['No threshold singles out its errors on the half that chooses one.']),
];

function detailsText({ name, mistakes, problems, wentOnBecause = [], probabilities }: JudgeReport): string {
  const { falsePasses, falseHolds } = mistakes;
  const lines = [
    falsePasses.length > 0 && `Passed wrongly: ${some(falsePasses)}`,
    falseHolds.length > 0 && `Held wrongly: ${some(falseHolds)}`,
    ...problems.slice(0, MOST_NAMED).map(({ problem, count }) => `Unusable (${count}): ${problem}`),
    ...wentOnBecause.map(({ reason, count }) => `Went on (${count}): ${reason}`),
    ...(probabilities ? probabilityLines(probabilities) : []),
  ].filter(Boolean);
  return lines.length > 0 ? [name, ...lines].join('\n  ') : '';
}

function headingText({ source, cases, clusters, labelledBy, calls, tolerance, folder }: Report): string {
  return [
    `${source}: ${cases} cases in ${clusters} clusters. Intervals are 95%.`,
    labelledBy.length > 0 && `Labelled by: ${some(labelledBy)}`,
    calls.done < calls.total && `Unfinished: ${calls.done} of ${calls.total} calls are done.`,
    tolerance !== STRICT_TOLERANCE &&
      `Jev's replies are admitted at a tolerance of ${tolerance}. A running Agate uses verify.tolerance.`,
    `Stored in ${folder}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export const reportText = (report: Report): string =>
  [
    headingText(report),
    table(ROWS.map(([label, cell]) => [label, ...report.judges.map(cell)]).filter((row) => row.slice(1).some(Boolean))),
    ...report.comparisons.map(comparisonText),
    ...report.judges.map(detailsText),
  ]
    .filter(Boolean)
    .join('\n\n');

export function listingText({ runs, problems }: RunListing): string {
  const rows = runs.flatMap(({ id, startedAt, calls, judges }) =>
    judges.map(({ name, accuracy }) => [
      id,
      when(new Date(startedAt)),
      `${calls.done}/${calls.total}`,
      name,
      share(accuracy),
    ]),
  );
  const listed = rows.length > 0 ? table([['Run', 'Started', 'Calls', 'Judge', 'Accuracy'], ...rows]) : 'No runs.';
  return [listed, ...problems].join('\n');
}
