import { clip } from '../../../libs/core/text.js';
import type { SceneResult } from '../../../libs/improve/result.js';
import type { Source } from '../../../libs/improve/search/case.js';
import { REFUSALS } from '../../../libs/improve/search/preflight.js';
import type { CaseCounts, Report } from '../../../libs/improve/search/report.js';
import type { Attempt, Search } from '../../../libs/improve/search/search.js';
import { costText } from '../audit/text.js';

const SOURCES: Record<Source, string> = {
  rejected: 'rejected',
  edited: 'edited',
  revised: 'revised',
  voted_down: 'voted down',
  handed_over: 'handed over',
  audit: 'failed in the audit',
};

const LEFT_OUT: Record<keyof CaseCounts['leftOut'], string> = {
  personal: 'with personal data',
  dm: 'from DMs (--dms takes them)',
  unplayable: 'with an image or no text',
  unanswered: 'handed over and not answered',
  unknownScene: 'failed in a scene that has changed, or that --scenes does not name',
};

const REASONS: Record<string, string> = {
  ...REFUSALS,
  improvement_not_material: 'Its gain is not above the margin.',
  bound_not_above_zero: 'Its gain may be luck.',
  ungraded: 'Too many plays failed or got no grade.',
};

const STOPS: Record<NonNullable<Report['stopped']>['reason'], string> = {
  budget: 'The budget is spent, so the search stopped. --budget and --max-tokens raise it.',
  no_proposal: 'The proposer had no further change to offer.',
  proposer_failed: 'The proposer failed, so the search stopped.',
  ungraded: 'The search stopped, since nothing can be measured without grades.',
  interrupted: 'The search was interrupted.',
};

const oneLine = (text: string): string => clip(text.replace(/\s+/g, ' '), 300);
const changes = (count: number): string => (count === 1 ? 'one change' : `${count} changes`);
const signed = (value: number): string => `${value > 0 ? '+' : ''}${value.toFixed(2)}`;
const forShell = (path: string): string => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

const counted = (counts: Record<string, number>, words: Record<string, string>): string =>
  Object.entries(words)
    .flatMap(([key, word]) => (counts[key] ? `${counts[key]} ${word}` : []))
    .join(', ');

export function casesText({ agent, audit, cases }: Pick<Report, 'agent' | 'audit' | 'cases'>): string {
  const [sources, leftOut] = [counted(cases.bySource, SOURCES), counted(cases.leftOut, LEFT_OUT)];
  return [
    `Cases for the agent "${agent}": ${cases.total}${sources && ` (${sources})`}.${audit ? ` The audit is ${audit}.` : ''}`,
    ...(leftOut ? [`Left out: ${leftOut}.`] : []),
    `Groups of them: ${cases.seen} for the proposer to see, and ${cases.heldOut} held out.`,
  ].join('\n');
}

export function attemptText({ number, verdict, reasons, summary, file, cases, falls, ...figures }: Attempt): string {
  const { baselineMean, candidateMean, improvement, lowerBound } = figures;
  const reasonText = (reason: string): string => {
    const scenes = falls.filter(({ dimension }) => reason === `worse:${dimension}`).map(({ scene }) => scene);
    return `${reason}: ${REASONS[reason] ?? `It scores lower in ${oneLine(scenes.join(', '))}.`}`;
  };
  const lines = [
    ...(file ? [`File: ${file}`] : []),
    ...(cases.length > 0 ? [`Cases behind it: ${cases.join(', ')}`] : []),
    improvement === null || lowerBound === null
      ? 'It has no score.'
      : `Held-out score: ${baselineMean?.toFixed(2)} to ${candidateMean?.toFixed(2)}, a gain of ${signed(improvement)} with a lower bound of ${signed(lowerBound)}.`,
    ...reasons.map(reasonText),
  ];
  const heading = `Change ${number}: ${verdict === 'KEEP' ? 'KEPT' : 'DROPPED'}. ${oneLine(summary ?? '(Its summary is withheld.)')}`;
  return [heading, ...lines.map((line) => `  ${line}`)].join('\n');
}

function problemOf({ status, problem, grades }: SceneResult): string | undefined {
  return status === 'failed' ? problem : Object.values(grades.tried).find(({ score }) => score === null)?.reason;
}

/** A line for each tenth play and for the last, and for any that has no grade. */
export function progressText(
  { arm, done, total, result }: Parameters<Search['onProgress']>[0],
  usd: number,
): string | undefined {
  const problem = problemOf(result);
  if (!problem && done % 10 !== 0 && done !== total) return undefined;
  const line = `${arm}: ${done} of ${total} played ($${usd.toFixed(2)} so far).`;
  return problem ? `${line} ${result.scene} has no grade: ${oneLine(problem)}` : line;
}

function tooFewText({ cases, rule }: Report): string {
  const earlier = rule.earlierTries > 0 ? `, ${rule.earlierTries} of them in earlier runs,` : '';
  return [
    `There are too few cases, so nothing is proposed. To try ${changes(rule.tries)}${earlier} takes ${cases.fewestSeen} groups to see and ${cases.fewestHeldOut} held out.`,
    'More come from reviewers, from votes and from `agate audit`.',
  ].join('\n');
}

function patchText({ patch, agent }: Report): string {
  if (!patch) return 'No change was kept, so there is no patch.';
  const { file, root, alsoChanges, unnamed } = patch;
  return [
    'Nothing has been changed. Read the patch, and then apply it:',
    `  git -C ${forShell(root)} apply ${forShell(file)}`,
    ...(unnamed ? [`Then set agents.${agent}.instructions to ${unnamed} in the config.`] : []),
    ...(alsoChanges.length > 0
      ? [`These agents read the same files, and were not measured: ${alsoChanges.join(', ')}.`]
      : []),
  ].join('\n');
}

export function reportText(report: Report): string {
  const { outcome, rule, attempts, stopped, cost, folder } = report;
  if (outcome === 'too_few_cases') return `${casesText(report)}\n\n${tooFewText(report)}`;
  const earlier = rule.earlierTries > 0 ? `, of which earlier runs tried ${rule.earlierTries}` : '';
  return [
    `${casesText(report)}\nA change has to gain more than ${rule.margin}. Lower bounds are at ${(rule.confidence * 100).toFixed(2)}%, which allows for ${changes(rule.tries)}${earlier}.`,
    ...attempts.map(attemptText),
    ...(stopped ? [`${STOPS[stopped.reason]} ${oneLine(stopped.problem ?? '')}`.trim()] : []),
    patchText(report),
    `Cost: ${costText(cost)}. This report is in ${folder}.`,
  ].join('\n\n');
}
