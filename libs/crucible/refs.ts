import { OperatorError } from '../core/errors.js';
import type { Contract } from './contract.js';
import { git, lookUp, short } from './git.js';
import { canonical, hashOf } from './input.js';
import { evidenceOf } from './measure.js';
import type { Attempt, Receipt } from './records.js';

// Every ref that Crucible writes is named here, and written by `transact`.

export const searchRef = (name: string): string => `refs/crucible/search/${name}`;
export const eligibleRef = (name: string): string => `refs/crucible/eligible/${name}`;
export const candidateRef = (name: string, attempt: number): string => `refs/crucible/candidates/${name}/${attempt}`;
const receiptRef = (name: string, attempt: number): string => `refs/crucible/receipts/${name}/${attempt}`;

/** All of the changes or none. A ref that has been made to point at a branch is replaced, not followed. */
async function transact(repository: string, ...changes: string[]): Promise<void> {
  await git(repository, ['update-ref', '--stdin'], changes.map((change) => `option no-deref\n${change}\n`).join(''));
}

export const startSearch = (repository: string, { name, baseline }: Contract): Promise<void> =>
  transact(repository, `create ${searchRef(name)} ${baseline.commit}`);

export const keepCandidate = (repository: string, name: string, attempt: number, commit: string): Promise<void> =>
  transact(repository, `update ${candidateRef(name, attempt)} ${commit}`);

/** In any campaign of the repository. */
export const isCandidate = async (repository: string, commit: string): Promise<boolean> =>
  (await git(repository, ['for-each-ref', '--count=1', `--points-at=${commit}`, 'refs/crucible/candidates'])) !== '';

export const markEligible = (repository: string, name: string, commit: string): Promise<void> =>
  transact(repository, `update ${eligibleRef(name)} ${commit}`);

export async function checkHead(repository: string, name: string, expected: string): Promise<void> {
  const ref = searchRef(name);
  const found = await lookUp(repository, ref);
  if (found === expected) return;
  throw new OperatorError(
    `${ref} ${found ? `is at ${short(found)}` : 'is gone'}, but the records end at ${short(expected)}. ` +
      `Something else has moved it. To go on, put it back: git update-ref ${ref} ${expected}`,
  );
}

export const receiptFor = (contract: Contract, attempt: Attempt, commit: string): Receipt => ({
  ref: searchRef(contract.name),
  attempt: attempt.number,
  from: attempt.head,
  to: commit,
  contract: hashOf(contract),
  hashes: {
    baseline: hashOf(attempt.baseline ?? {}),
    candidate: hashOf(attempt.candidate ?? {}),
    evidence: hashOf(evidenceOf(contract, attempt)),
  },
});

/** Whether the repository holds exactly this receipt. */
export async function isOnFile(repository: string, name: string, receipt: Receipt): Promise<boolean> {
  const blob = await git(repository, ['hash-object', '--stdin'], canonical(receipt));
  return blob === (await lookUp(repository, receiptRef(name, receipt.attempt)));
}

/** Moves the search head by compare-and-swap, and files the receipt in the same transaction. It can be repeated. */
export async function moveHead(repository: string, name: string, receipt: Receipt): Promise<void> {
  if (await isOnFile(repository, name, receipt)) return;
  const { attempt, from, to } = receipt;
  const blob = await git(repository, ['hash-object', '-w', '--stdin'], canonical(receipt));
  try {
    await transact(
      repository,
      `update ${searchRef(name)} ${to} ${from}`,
      `update ${receiptRef(name, attempt)} ${blob}`,
    );
  } catch (error) {
    await checkHead(repository, name, from);
    throw error;
  }
}
