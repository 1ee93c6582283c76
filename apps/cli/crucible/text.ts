import type { Decision } from '../../../libs/crucible/decide.js';
import { ARMS, countFamilies } from '../../../libs/crucible/evidence.js';
import { short } from '../../../libs/crucible/git.js';
import type { JudgeComparison } from '../../../libs/crucible/judges.js';
import type { Attempt, Comparison, SealedTest } from '../../../libs/crucible/records.js';
import { eligibleRef, searchRef } from '../../../libs/crucible/refs.js';
import { type Report, type Tally, tally } from '../../../libs/crucible/report.js';
import { table } from '../output.js';

const NO_AUTHORITY = 'Crucible has no release authority. Whether to release is for a person to decide, elsewhere.';

const indent = (text: string): string => text.replace(/^/gm, '  ');
const paragraphs = (...texts: string[]): string => texts.filter(Boolean).join('\n\n');
const figure = (value: number | null): string => value?.toFixed(3) ?? 'none';

function figures({ baselineMean, candidateMean, improvement, lowerBound }: Decision): string {
  const means = `mean ${figure(baselineMean)} to ${figure(candidateMean)}`;
  return `${means}, improvement ${figure(improvement)}, lower bound ${figure(lowerBound)}`;
}

const grounds = (decision: Decision): string[] => [
  ...(decision.improvement === null ? [] : [figures(decision)]),
  ...(decision.reasons.length > 0 ? [`because: ${decision.reasons.join(', ')}`] : []),
];

export const decisionText = (decision: Decision): string =>
  [decision.verdict, ...grounds(decision).map(indent)].join('\n');

const spending = ({ calls, tokens, usd }: Tally): string[] => [String(calls), String(tokens), usd.toFixed(4)];

/** An outside assay need not say what was correct and what was delivered. */
function armsTable(record: Comparison): string[] {
  const lines = ARMS.flatMap((arm) => {
    const rows = record[arm]?.rows ?? [];
    const counts = tally(rows);
    const told = (key: 'correct' | 'delivered'): string => (rows.some((row) => key in row) ? String(counts[key]) : '-');
    const cells = [String(counts.trials), String(counts.errors), told('correct'), told('delivered')];
    return rows.length > 0 ? [[arm, ...cells, ...spending(counts)]] : [];
  });
  const header = ['', 'trials', 'errors', 'correct', 'delivered', 'calls', 'tokens', 'USD'];
  return lines.length > 0 ? [table([header, ...lines])] : [];
}

function block(title: string, record: Comparison): string {
  const { decision, problem } = record;
  const troubled = ARMS.filter((arm) => tally(record[arm]?.rows ?? []).errors > 0);
  const notes = problem ? [problem] : troubled.map((arm) => `Each error's cause is in ${arm}.log, with its records.`);
  const lines = [...(decision ? grounds(decision) : []), ...notes, ...armsTable(record)];
  return [title, ...lines.map(indent)].join('\n');
}

function attemptText(attempt: Attempt): string {
  const { number, decision, commit, subject } = attempt;
  const what = commit ? `${short(commit)} ${subject}` : 'no candidate';
  return block(`Attempt ${number}: ${decision?.verdict ?? 'unfinished'}  ${what}`, attempt);
}

function sealedBlock(test: SealedTest): string {
  const { number, outcome = 'no outcome, as it is running or was cut off', commit, tasks } = test;
  return block(`Sealed test ${number}: ${outcome}  ${short(commit)} on ${tasks.length} new tasks`, test);
}

export const sealedText = (test: SealedTest): string => paragraphs(sealedBlock(test), NO_AUTHORITY);

export function reportText({ contract, contractHash, head, eligible, attempts, sealed, folder }: Report): string {
  const { name, baseline, tasks, trials, seed, promotion: rule } = contract;
  const summary = table([
    ['Campaign', `${name}, contract ${short(contractHash)}`],
    ['Tasks', `${tasks.length} in ${countFamilies(tasks)} families, ${trials} × each, seed ${seed}`],
    [
      'To keep',
      `mean ≥ ${rule.minimumCandidateMean}, improvement ≥ ${rule.materiality}, bound > 0 at confidence ${rule.confidence}`,
    ],
    ['Baseline', `${short(baseline.commit)} ${baseline.revision}`],
    ['Search head', head ? `${short(head)} ${searchRef(name)}` : 'none'],
    ['Eligible', eligible ? `${short(eligible)} ${eligibleRef(name)}` : 'none'],
    ['Records', folder],
  ]);
  return paragraphs(summary, ...attempts.map(attemptText), ...sealed.map(sealedBlock), NO_AUTHORITY);
}

export function judgesText({ commit, judges }: JudgeComparison): string {
  const header = ['judge', 'trials', 'errors', 'correct', 'delivered', 'correct, withheld', 'wrong, delivered'];
  const lines = judges.map((each) => [
    each.judge,
    ...[each.trials, each.errors, each.correct, each.delivered, each.correctWithheld, each.wrongDelivered].map(String),
    ...spending(each),
  ]);
  return paragraphs(
    `The commit ${short(commit)} under each judge`,
    table([[...header, 'calls', 'tokens', 'USD'], ...lines]),
    ...judges.map(({ judge, problem }) => (problem ? `${judge}: ${problem}` : '')),
  );
}
