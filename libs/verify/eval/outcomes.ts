import type { Verdict } from '../../core/verdict.js';
import { readJevVerdict } from '../jev-judge.js';
import { unusable } from '../judge.js';
import { readVerdict } from '../llm-judge.js';
import type { CaseLine } from './cases.js';
import { type Manifest, type Reply, type Run, repliesOf } from './run-folder.js';
import { type Clustered, type Rate, rate } from './statistics.js';

/** What one judge made of one case. */
export interface Outcome extends Clustered {
  id: string;
  shouldPass: boolean;
  verdict: Verdict;
  passProbability?: number;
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
}

/** The prefixes keep a case that stands alone out of a cluster that has its id for a name. */
export const clusterOf = ({ id, cluster }: CaseLine): string =>
  cluster === undefined ? `case ${id}` : `of ${cluster}`;

export const isUsable = ({ verdict }: Outcome): boolean => verdict.kind !== 'verification_error';
export const hasPassed = ({ verdict }: Outcome): boolean => verdict.kind === 'pass';
export const isRight = (outcome: Outcome): boolean => hasPassed(outcome) === outcome.shouldPass;

/** Reads each stored reply as the runtime would, but for the run's tolerance. Cases not yet asked are left out. */
export function outcomesOf(run: Run, { name, engine }: Manifest['judges'][number]): Outcome[] {
  const replies = repliesOf(run, name);
  const read = ({ raw = '', problem }: Reply): Pick<Outcome, 'verdict' | 'passProbability'> => {
    if (problem !== undefined) return { verdict: unusable(problem) };
    return engine === 'jev' ? readJevVerdict(raw, run.manifest.tolerance) : { verdict: readVerdict(raw) };
  };
  return run.cases.flatMap((line) => {
    const reply = replies.get(line.id);
    if (!reply) return [];
    return [{ id: line.id, cluster: clusterOf(line), shouldPass: line.label === 'pass', reply, ...read(reply) }];
  });
}

export function ratesOf(outcomes: readonly Outcome[]): Rates {
  const usable = outcomes.filter(isUsable);
  const good = usable.filter(({ shouldPass }) => shouldPass);
  const bad = usable.filter(({ shouldPass }) => !shouldPass);
  return {
    accuracy: rate(usable, isRight),
    falsePasses: rate(bad, hasPassed),
    falseHolds: rate(good, (each) => !hasPassed(each)),
    unusable: rate(outcomes, (each) => !isUsable(each)),
  };
}
