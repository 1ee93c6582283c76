import { group } from 'd3-array';
import type { Contract } from './contract.js';
import type { Row } from './evidence.js';
import type { Attempt } from './records.js';

interface Failure {
  task: string;
  codes: string[];
}

/** All that a producer is told: the rules for its edit, and codes and train task ids. */
export interface Feedback {
  attempt: number;
  allowedPaths: string[];
  changedLines: number;
  /** Where the head failed when it was last measured. Empty before the first measurement. */
  failures: Failure[];
  earlier: { attempt: number; verdict: string; reasons: string[]; failures: Failure[] }[];
}

/** Ids come from the contract, not from the rows, in which an assay could have written anything. */
function failuresIn({ tasks }: Contract, rows: readonly Row[] = []): Failure[] {
  const failed = rows.filter(({ status, reward }) => status !== 'completed' || reward !== 1);
  const byTask = group(failed, ({ task }) => task);
  const codesOf = ({ status, failures = [] }: Row): string[] =>
    status !== 'completed' ? [status] : failures.length > 0 ? failures : ['low_reward'];
  return tasks
    .map(({ id }) => ({ task: id, codes: [...new Set(byTask.get(id)?.flatMap(codesOf))].sort() }))
    .filter(({ codes }) => codes.length > 0);
}

export function feedbackFor(contract: Contract, { number, head }: Attempt, attempts: readonly Attempt[]): Feedback {
  const arms = attempts.flatMap(({ baseline, candidate, decision }) =>
    decision?.verdict === 'INVALID' ? [] : [baseline, candidate],
  );
  return {
    attempt: number,
    allowedPaths: contract.allowedPaths,
    changedLines: contract.budget.changedLines,
    failures: failuresIn(contract, arms.findLast((arm) => arm?.commit === head)?.rows),
    earlier: attempts.flatMap(({ number: attempt, decision, candidate }) => {
      if (!decision) return [];
      const { verdict, reasons } = decision;
      return [{ attempt, verdict, reasons, failures: failuresIn(contract, candidate?.rows) }];
    }),
  };
}
