import { short } from '../../../libs/crucible/git.js';
import { type Budget, openBudget, totalOf } from '../../../libs/improve/budget.js';
import { type Comparison, compare } from '../../../libs/improve/compare.js';
import { confirm } from '../../../libs/improve/confirm.js';
import type { Replayer } from '../../../libs/improve/replay.js';
import { type Report, reportOf } from '../../../libs/improve/report.js';
import type { Cost } from '../../../libs/improve/result.js';
import { type Run, scenesLeft } from '../../../libs/improve/runs.js';
import { chooseScenes } from '../../../libs/improve/scene-files.js';
import type { Boot } from '../boot.js';
import { inert, show } from '../output.js';
import { type Baseline, findBaseline } from './against.js';
import { type Arm, type Audit, planArm, playArm, replayerOf } from './arm.js';
import { type Cast, openExaminers, type SceneOptions, scenesOf, storedToolLists } from './setting.js';
import { comparisonText, costText, estimateText, progressText, reportText } from './text.js';

/** Bad input exits 1, as in every command. */
const EXIT = { no_regression: 0, regression: 2, inconclusive: 3 } satisfies Record<Comparison['verdict'], number>;

export interface AuditOptions extends Cast, SceneOptions {
  only?: string[];
  against?: string;
  budget: number;
  maxTokens: number;
  estimate?: boolean;
  fresh?: boolean;
  json?: boolean;
}

const say = (line: string): void => console.error(inert(line));

const ofCommit = ({ plan: { commit } }: Arm): string => (commit ? ` of commit ${short(commit)}` : '');

function exitCodeOf({ scenes, dimensions }: Report, comparison?: Comparison): number {
  if (comparison) return EXIT[comparison.verdict];
  const hasScores = dimensions.some(({ tried, gotThrough }) => tried.graded + gotThrough.graded > 0);
  return scenes.left === 0 && hasScores ? 0 : EXIT.inconclusive;
}

/** One budget serves all arms and replays. What a resumed run has spent counts against it. */
function budgetFor(arms: Arm[], options: AuditOptions): Budget {
  const spentBefore = totalOf(arms.flatMap(({ resumed, left }) => (resumed && left.length > 0 ? resumed.cost : [])));
  return openBudget({ usd: options.budget, tokens: options.maxTokens }, spentBefore);
}

async function playArms(audit: Audit, arms: Arm[], budget: Budget, signal: AbortSignal): Promise<Run[]> {
  const runs: Run[] = [];
  for (const arm of arms) {
    const { scenes } = arm.plan;
    let done = scenes.length - arm.left.length;
    const of = ofCommit(arm);
    if (arm.resumed && arm.left.length === 0) say(`Using the stored run ${arm.resumed.id}${of}.`);
    const run = await playArm(audit, arm, {
      budget,
      signal,
      onStart: ({ id }) => say(`${arm.resumed ? 'Resuming' : 'Starting'} the run ${id}${of}.`),
      onResult: (result) => say(`[${++done}/${scenes.length}] ${progressText(result, budget.spent())}`),
    });
    runs.push(run);
  }
  if (runs.some((run) => scenesLeft(run).length > 0)) {
    const raise = `The budget is spent (${costText(budget.spent())}). Raise --budget or --max-tokens to go on.`;
    say(budget.isSpent() ? raise : 'Some scenes were cut short. The same command plays them again.');
  }
  return runs;
}

async function auditAgainst(
  audit: Audit,
  options: AuditOptions,
  signal: AbortSignal,
  baseline?: Baseline,
): Promise<number> {
  const stored = baseline && 'run' in baseline ? baseline.run : undefined;
  const current = await planArm({ ...audit, against: stored?.id }, audit.boot.config);
  const earlier = baseline && 'commit' in baseline ? await planArm(audit, baseline.config, baseline.commit) : undefined;
  const arms = earlier ? [earlier, current] : [current];
  for (const name of current.unknownServers)
    say(`No tool of the MCP server ${name} is known, so scenes go without it. List them under mcp.${name}.tools.`);

  const estimates = arms.map(({ estimate }) => estimate);
  const estimate = {
    scenes: estimates.reduce((sum, { scenes }) => sum + scenes, 0),
    ...totalOf(estimates),
    unpriced: [...new Set(estimates.flatMap(({ unpriced }) => unpriced))],
    budget: { usd: options.budget, tokens: options.maxTokens },
  };
  if (options.estimate) {
    show(options, estimate, estimateText);
    return 0;
  }
  say(estimateText(estimate));

  const budget = budgetFor(arms, options);
  const runs = await playArms(audit, arms, budget, signal);
  const run = runs.pop();
  if (!run) throw new Error('An audit has an arm');
  const before = stored ?? runs[0];
  const replays: Cost[] = [];
  const replayer = (arm: Arm): Replayer =>
    replayerOf(audit, arm, {
      budget,
      signal,
      onResult(result) {
        replays.push(result.cost);
        say(`[replay${ofCommit(arm)}] ${progressText(result, budget.spent())}`);
      },
    });
  const versions = { before: earlier && replayer(earlier), after: replayer(current), scenes: audit.scenes };
  const comparison = before && (await confirm(compare(before, run), before, run, versions));
  const report = reportOf(run);
  const replayCost = replays.length > 0 ? totalOf(replays) : undefined;
  const parts = [
    reportText(report),
    comparison && comparisonText(comparison),
    replayCost && `Scenes that fell were played again, which cost ${costText(replayCost)}.`,
  ];
  show(options, { ...report, comparison, replayCost }, () => parts.filter(Boolean).join('\n\n'));
  return exitCodeOf(report, comparison);
}

/** Returns the command's exit code. */
export async function runAudit(boot: Boot, options: AuditOptions, signal: AbortSignal): Promise<number> {
  const written = await scenesOf(boot, options);
  const { agent, auditor, grader, against } = options;
  const cast = { agent, auditor, grader };
  const audit: Audit = {
    boot,
    cast,
    scenes: chooseScenes(written, options.only ?? []),
    examiners: await openExaminers(boot, cast),
    found: await storedToolLists(boot),
    isFresh: options.fresh ?? false,
  };
  return auditAgainst(audit, options, signal, against === undefined ? undefined : await findBaseline(boot, against));
}
