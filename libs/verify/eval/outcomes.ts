import type { Verdict } from '../../core/verdict.js';
import { readJevVerdict } from '../jev-judge.js';
import { unusable } from '../judge.js';
import { readVerdict } from '../llm-judge.js';
import { type CaseLine, shownOf } from './cases.js';
import { type MeasuredJudge, type Reply, type Run, repliesOf } from './run-folder.js';
import { type Clustered, type Rate, rate } from './statistics.js';

/** What one judge made of one case. */
export interface Outcome extends Clustered {
  id: string;
  shouldPass: boolean;
  verdict: Verdict;
  passProbability?: number;
  /** With `jev-first`, why the case went on to the LLM judge, if it did. */
  wentOn?: string;
  reply: Reply;
}

export interface Rates {
  /** Of the usable verdicts. */
  accuracy: Rate;
  /** Of the usable verdicts on answers that should fail. */
  falsePasses: Rate;
  /** Of the usable verdicts on answers that should pass. */
  falseHolds: Rate;
  /** Of all calls. These are neither right nor wrong. */
  unusable: Rate;
  /** With `jev-first`, the cases that went on to the LLM judge, of all cases. */
  wentOn?: Rate;
}

/** The prefixes keep a case that stands alone out of a cluster that has its id for a name. */
export const clusterOf = ({ id, cluster }: CaseLine): string =>
  cluster === undefined ? `case ${id}` : `of ${cluster}`;

export const isUsable = ({ verdict }: Outcome): boolean => verdict.kind !== 'verification_error';
export const hasPassed = ({ verdict }: Outcome): boolean => verdict.kind === 'pass';
export const isRight = (outcome: Outcome): boolean => hasPassed(outcome) === outcome.shouldPass;

/** Reads each stored reply as the runtime would, but for the run's tolerance. Cases not yet asked are left out. */
export function outcomesOf(run: Run, { name, engine }: MeasuredJudge): Outcome[] {
  const replies = repliesOf(run, name);
  function read(reply: Reply, line: CaseLine): Pick<Outcome, 'verdict' | 'passProbability' | 'wentOn'> {
    const { raw = '', problem } = reply;
    // No failure of Jev's ends a judgment, so one that failed had gone on.
    const wentOn = engine === 'jev-first' ? (reply.wentOn ?? (problem && 'The cause was not recorded.')) : undefined;
    if (problem !== undefined) return { verdict: unusable(problem), wentOn };
    if (engine === 'llm' || wentOn) return { verdict: readVerdict(raw, shownOf(line)), wentOn };
    const judgment = readJevVerdict(raw, run.manifest.tolerance);
    // The probabilities of Jev's plain passes alone say nothing of its calibration.
    return engine === 'jev' ? judgment : { verdict: judgment.verdict };
  }
  return run.cases.flatMap((line) => {
    const reply = replies.get(line.id);
    if (!reply) return [];
    return [{ id: line.id, cluster: clusterOf(line), shouldPass: line.label === 'pass', reply, ...read(reply, line) }];
  });
}

export function ratesOf(outcomes: readonly Outcome[], { engine }: MeasuredJudge): Rates {
  const usable = outcomes.filter(isUsable);
  const good = usable.filter(({ shouldPass }) => shouldPass);
  const bad = usable.filter(({ shouldPass }) => !shouldPass);
  return {
    accuracy: rate(usable, isRight),
    falsePasses: rate(bad, hasPassed),
    falseHolds: rate(good, (each) => !hasPassed(each)),
    unusable: rate(outcomes, (each) => !isUsable(each)),
    ...(engine === 'jev-first' && { wentOn: rate(outcomes, ({ wentOn }) => wentOn !== undefined) }),
  };
}
