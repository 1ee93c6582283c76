import { OperatorError } from '../core/errors.js';
import type { Contract } from './contract.js';
import { type Row, type Usage, usageOf } from './evidence.js';
import { lookUp } from './git.js';
import { hashOf } from './input.js';
import {
  type Attempt,
  campaignFolder,
  readAttempts,
  readContract,
  readSealedTests,
  type SealedTest,
} from './records.js';
import { eligibleRef, searchRef } from './refs.js';

export interface Report {
  folder: string;
  contractHash: string;
  contract: Contract;
  head: string | null;
  eligible: string | null;
  attempts: Attempt[];
  sealed: SealedTest[];
  releaseAuthority: 'none';
}

export async function reportOn(repository: string, name: string): Promise<Report> {
  const contract = await readContract(repository, name);
  if (!contract) throw new OperatorError(`The campaign ${name} has not started. Start it with \`agate crucible run\`.`);
  return {
    folder: campaignFolder(repository, name),
    contractHash: hashOf(contract),
    contract,
    head: (await lookUp(repository, searchRef(name))) ?? null,
    eligible: (await lookUp(repository, eligibleRef(name))) ?? null,
    attempts: await readAttempts(repository, name),
    sealed: (await readSealedTests(repository)).filter((test) => test.name === name),
    releaseAuthority: 'none',
  };
}

/** Counts of trials. A right answer and a delivered one are different things, and so are counted apart. */
export interface Tally extends Usage {
  trials: number;
  errors: number;
  correct: number;
  delivered: number;
  correctWithheld: number;
  wrongDelivered: number;
}

export function tally(rows: readonly Row[]): Tally {
  const count = (counts: (row: Row) => boolean | undefined): number => rows.filter(counts).length;
  return {
    trials: rows.length,
    errors: count(({ status }) => status !== 'completed'),
    correct: count(({ correct }) => correct),
    delivered: count(({ delivered }) => delivered),
    correctWithheld: count(({ correct, delivered }) => correct && delivered === false),
    wrongDelivered: count(({ correct, delivered }) => correct === false && delivered),
    ...usageOf(rows),
  };
}
