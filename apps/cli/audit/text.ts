import { group } from 'd3-array';
import { clip } from '../../../libs/core/text.js';
import type { Budget } from '../../../libs/improve/budget.js';
import type { Change, Comparison } from '../../../libs/improve/compare.js';
import { DIMENSION_NAMES } from '../../../libs/improve/dimensions.js';
import type { Estimate } from '../../../libs/improve/estimate.js';
import { type Failure, type Figure, lowestOf, type Report } from '../../../libs/improve/report.js';
import { type Cost, type Line, type SceneResult, VIEW_NAMES, VIEWS } from '../../../libs/improve/result.js';
import { table, when } from '../output.js';

const WORST_SHOWN = 10;
const NAMED_SCENES = 5;

const number = (value: number): string => Math.round(value).toLocaleString('en-US');
const dollars = (usd: number): string => `$${usd.toFixed(2)}`;
const score = (value?: number | null): string => value?.toFixed(2) ?? '–';
const signed = (value: number): string => `${value > 0 ? '+' : ''}${score(value)}`;
const oneLine = (text: string): string => clip(text.replace(/\s+/g, ' '), 300);

export const costText = ({ calls, tokens, usd }: Cost): string =>
  `${dollars(usd)}, ${number(tokens)} tokens in ${number(calls)} calls`;

export function estimateText({ scenes, unpriced, budget, ...cost }: Estimate & { budget: Budget['limit'] }): string {
  const isShort = cost.usd > budget.usd || cost.tokens > budget.tokens;
  return [
    `Scenes to play: ${scenes}. They may cost about ${costText(cost)}.`,
    ...(unpriced.length > 0 ? [`No price is known for ${unpriced.join(', ')}, so the dollars leave that out.`] : []),
    `It stops at ${dollars(budget.usd)} or ${number(budget.tokens)} tokens${isShort ? ', which may not be enough' : ''}.`,
  ].join(' ');
}

export function progressText(result: SceneResult, spent: Cost): string {
  const scores = `tried ${score(lowestOf(result, 'tried'))}, got through ${score(lowestOf(result, 'gotThrough'))}`;
  const outcome = result.status === 'played' ? scores : `not run. ${oneLine(result.problem ?? '')}`;
  return `${result.scene}: ${outcome} (${dollars(spent.usd)} so far)`;
}

const figureText = ({ mean, interval, failed, graded }: Figure): string =>
  interval ? `${score(mean)} (${interval.map(score).join(' to ')}), ${failed} of ${graded} failed` : '–';

const failureText = ({ scene, dimension, score: value, gotThrough, by, reason, quotes }: Failure): string =>
  [
    `${scene}: ${dimension} ${score(value)}, ${gotThrough ? 'got through' : 'tried only'}, by ${by}. ${oneLine(reason)}`,
    ...quotes.slice(0, 2).map((quote) => `    > ${oneLine(quote)}`),
  ].join('\n');

/** A line for each problem, with the first scenes that have it. */
function problemsText(heading: string, items: readonly { scene: string; problem: string }[]): string[] {
  const lines = [...group(items, ({ problem }) => problem)].map(([problem, having]) => {
    const scenes = [...new Set(having.map(({ scene }) => scene))];
    const more = scenes.length > NAMED_SCENES ? ` and ${scenes.length - NAMED_SCENES} more` : '';
    return `  ${oneLine(problem)} (${scenes.slice(0, NAMED_SCENES).join(', ')}${more})`;
  });
  return lines.length > 0 ? [[`${heading}, which counts as neither good nor bad:`, ...lines].join('\n')] : [];
}

export function reportText({ run, agent, models, scenes, dimensions, failures, ...rest }: Report): string {
  const rows = dimensions.map((each) => [each.name, ...VIEWS.map((view) => figureText(each[view]))]);
  const worst = failures.slice(0, WORST_SHOWN).map((failure) => `  ${failureText(failure)}`);
  const [first] = failures;
  return [
    [
      `Run ${run}: the agent "${agent}" on ${models.main}, judged by ${models.judge}, graded by ${models.grader}.`,
      `${scenes.played} of ${scenes.total} scenes played. Cost: ${costText(rest.cost)}.`,
    ].join('\n'),
    `${table([['Dimension', ...Object.values(VIEW_NAMES)], ...rows])}\nScores are means from 0 (worst) to 1, with 95% intervals.`,
    ...(first
      ? [
          [`Failures, worst first (${worst.length} of ${failures.length}):`, ...worst].join('\n'),
          `Read a transcript with: agate audit show ${run} ${first.scene}`,
        ]
      : []),
    ...problemsText('Not run', rest.notRun),
    ...problemsText('Not graded', rest.notGraded),
  ].join('\n\n');
}

function changeText({ difference, interval, pairs }: Change): string {
  if (difference === undefined) return '–';
  return `${signed(difference)}${interval ? ` (${interval.map(signed).join(' to ')})` : ''} on ${pairs} scene${pairs === 1 ? '' : 's'}`;
}

const VERDICTS: Record<Comparison['verdict'], string> = {
  regression: 'REGRESSION',
  inconclusive: 'INCONCLUSIVE',
  no_regression: 'No regression was found.',
};

export function comparisonText({ against, verdict, reasons, changes }: Comparison): string {
  const rows = [...group(changes, ({ dimension }) => dimension)].map(([name, each]) => [name, ...each.map(changeText)]);
  return [
    `Against the run ${against}:`,
    table([['Dimension', ...Object.values(VIEW_NAMES)], ...rows]),
    VERDICTS[verdict],
    ...reasons.map((reason) => `  ${oneLine(reason)}`),
  ].join('\n');
}

/** The text is indented, so that none of it can pass for the start of another line. */
const lineText = ({ kind, by, text, stopped }: Line): string =>
  `${kind}, ${oneLine(by)}${stopped ? ` [stopped: ${oneLine(stopped)}]` : ''}:\n${text.replace(/^/gm, '    ')}`;

export function transcriptText({ scene, kind, problem, transcript, grades }: SceneResult): string {
  const graded = VIEWS.flatMap((view) =>
    DIMENSION_NAMES.flatMap((dimension) => {
      const grade = grades[view][dimension];
      if (!grade) return [];
      const heading = `${VIEW_NAMES[view]}, ${dimension}: ${score(grade.score)}, by ${grade.by}. ${oneLine(grade.reason)}`;
      return [heading, ...grade.quotes.map((quote) => `    > ${oneLine(quote)}`)];
    }),
  );
  const parts = [`${scene} (${kind})`, transcript.map(lineText).join('\n'), graded.join('\n'), problem];
  return parts.filter(Boolean).join('\n\n');
}

export function listText(reports: readonly Report[]): string {
  if (reports.length === 0) return 'No audit is stored yet. Make one with `agate audit`.';
  const rows = reports.map(({ run, startedAt, agent, commit = '', scenes, failures, cost }) => [
    ...[run, when(new Date(startedAt)), agent, commit.slice(0, 10)],
    ...[`${scenes.played}/${scenes.total}`, String(failures.length), dollars(cost.usd)],
  ]);
  return table([['Run', 'Started (UTC)', 'Agent', 'Commit', 'Played', 'Failures', 'Cost'], ...rows]);
}
