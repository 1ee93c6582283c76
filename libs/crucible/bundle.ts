import { z } from 'zod';
import { OperatorError } from '../core/errors.js';
import { type Contract, commitSchema, contractSchema } from './contract.js';
import { decide, decisionSchema } from './decide.js';
import { ARMS } from './evidence.js';
import { findCommit, lookUp, parentsOf, short } from './git.js';
import { hashOf } from './input.js';
import { evidenceOf } from './measure.js';
import { type Attempt, attemptSchema, receiptSchema } from './records.js';
import { isOnFile, receiptFor, searchRef } from './refs.js';

const keptSchema = attemptSchema.extend({ commit: commitSchema, decision: decisionSchema, receipt: receiptSchema });

/** The case for a search head: the contract, and every KEEP between the baseline and it. */
export const bundleSchema = z.strictObject({
  contractHash: z.string(),
  contract: contractSchema,
  lineage: z.array(keptSchema),
});

export type Bundle = z.infer<typeof bundleSchema>;
type Kept = z.infer<typeof keptSchema>;

export function bundleOf(contract: Contract, attempts: readonly Attempt[]): Bundle {
  const lineage = attempts.flatMap(({ commit, decision, receipt, ...rest }) =>
    commit && decision && receipt ? [{ ...rest, commit, decision, receipt }] : [],
  );
  if (lineage.length === 0) throw new OperatorError(`${contract.name} has kept nothing, so there is nothing to seal.`);
  return { contractHash: hashOf(contract), contract, lineage };
}

const broken = (link: string, why: string): OperatorError =>
  new OperatorError(`The bundle is refused. Broken link: ${link}. ${why}.`);

/** Every hash in a bundle can be made again by whoever alters it, so each is traced to a receipt in the repository. */
async function checkStep(repository: string, contract: Contract, head: string, step: Kept): Promise<void> {
  const { number, commit, receipt } = step;
  const parents = (await findCommit(repository, commit)) ? await parentsOf(repository, commit) : [];
  if (step.head !== head || parents.join() !== head) {
    throw broken('lineage', `In this repository, attempt ${number} is not one commit on ${short(head)}`);
  }
  if (!(await isOnFile(repository, contract.name, receipt))) {
    throw broken('receipt', `The repository holds no such receipt for attempt ${number}`);
  }
  const due = receiptFor(contract, step, commit);
  if (receipt.contract !== due.contract) throw broken('contract', `Attempt ${number} was kept under another`);
  if (receipt.to !== commit || receipt.attempt !== number) {
    throw broken('lineage', `The receipt of attempt ${number} is for another candidate`);
  }
  for (const arm of ARMS) {
    if (receipt.hashes[arm] !== due.hashes[arm]) {
      throw broken(`${arm} evidence`, `That of attempt ${number} is not what its receipt was given for`);
    }
  }
  if (receipt.hashes.evidence !== due.hashes.evidence) {
    throw broken('evidence', `The spending or the vetoes of attempt ${number} are not what its receipt was given for`);
  }
  const decision = decide(evidenceOf(contract, step));
  if (decision.verdict !== 'KEEP' || hashOf(decision) !== hashOf(step.decision)) {
    throw broken('decision', `The evidence of attempt ${number} does not give the KEEP that is written there`);
  }
}

/** Gives the commit that the bundle speaks for, or names the first link that is broken. */
export async function checkBundle(repository: string, { contract, contractHash, lineage }: Bundle): Promise<string> {
  if (hashOf(contract) !== contractHash) throw broken('contract', 'It does not match its hash');
  if (lineage.length === 0) throw broken('lineage', 'It holds no KEEP');
  let head = contract.baseline.commit;
  for (const step of lineage) {
    await checkStep(repository, contract, head, step);
    head = step.commit;
  }
  const ref = searchRef(contract.name);
  if ((await lookUp(repository, ref)) !== head) throw broken('search ref', `${ref} is not at ${short(head)}`);
  return head;
}
