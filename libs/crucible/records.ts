import { closeSync, existsSync } from 'node:fs';
import { mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { OperatorError } from '../core/errors.js';
import { tryLock } from '../store/cluster/lock.js';
import { type Contract, commitSchema, contractSchema } from './contract.js';
import { decisionSchema } from './decide.js';
import { codeSchema, rowSchema } from './evidence.js';
import { hashOf, readJson } from './input.js';
import { taskStubSchema } from './pack.js';

// The records lie beside the refs, in the repository's git folder, and so outside every working tree:
//   crucible/campaigns/NAME/contract.json
//   crucible/campaigns/NAME/attempts/N/record.json     with the logs and evidence.json
//   crucible/sealed/N/record.json                      likewise

const armSchema = z.strictObject({ commit: commitSchema, rows: z.array(rowSchema) });

/** Each step adds a field and saves, so the first field that is missing is where to resume. */
const comparisonSchema = z.strictObject({
  /** Active time, without what a crash cut off. */
  seconds: z.number(),
  changedLines: z.number().optional(),
  baseline: armSchema.optional(),
  candidate: armSchema.optional(),
  vetoes: z.array(codeSchema).optional(),
  /** Why a step did not finish. It may quote anything, so no producer is shown it. */
  problem: z.string().optional(),
  decision: decisionSchema.optional(),
});

export const receiptSchema = z.strictObject({
  ref: z.string(),
  attempt: z.int(),
  from: commitSchema,
  to: commitSchema,
  contract: z.string(),
  hashes: z.strictObject({ baseline: z.string(), candidate: z.string(), evidence: z.string() }),
});

export const attemptSchema = comparisonSchema.extend({
  number: z.int().min(1),
  head: commitSchema,
  /** The commit that was replayed. */
  replayOf: commitSchema.optional(),
  commit: commitSchema.optional(),
  subject: z.string().optional(),
  receipt: receiptSchema.optional(),
});

const sealedSchema = comparisonSchema.extend({
  number: z.int().min(1),
  name: z.string(),
  contract: z.string(),
  commit: commitSchema,
  tasks: z.array(taskStubSchema),
  /** Missing while it runs, and for ever if it was cut off. */
  outcome: z.enum(['ELIGIBLE', 'INELIGIBLE']).optional(),
  releaseAuthority: z.literal('none'),
});

export type Comparison = z.infer<typeof comparisonSchema>;
export type Receipt = z.infer<typeof receiptSchema>;
export type Attempt = z.infer<typeof attemptSchema>;
export type SealedTest = z.infer<typeof sealedSchema>;

export const campaignFolder = (repository: string, name: string): string =>
  join(repository, 'crucible/campaigns', name);
export const attemptsFolder = (repository: string, name: string): string =>
  join(campaignFolder(repository, name), 'attempts');
export const sealedFolder = (repository: string): string => join(repository, 'crucible/sealed');

/** The file appears whole or not at all. */
export async function saveJson(file: string, value: object): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(`${file}.draft`, `${JSON.stringify(value, null, 2)}\n`, { flush: true });
  await rename(`${file}.draft`, file);
}

export const saveRecord = (folder: string, record: Comparison): Promise<void> =>
  saveJson(join(folder, 'record.json'), record);

async function readRecords<T extends { number: number }>(schema: z.ZodType<T>, folder: string): Promise<T[]> {
  const files = (existsSync(folder) ? await readdir(folder) : []).map((name) => join(folder, name, 'record.json'));
  const records: T[] = [];
  for (const file of files.filter(existsSync)) records.push(await readJson(schema, file));
  return records.sort((a, b) => a.number - b.number);
}

export const readAttempts = (repository: string, name: string): Promise<Attempt[]> =>
  readRecords(attemptSchema, attemptsFolder(repository, name));

/** Those of every campaign, since a task that one has used is spent for all. */
export const readSealedTests = (repository: string): Promise<SealedTest[]> =>
  readRecords(sealedSchema, sealedFolder(repository));

export const nextNumber = (records: readonly { number: number }[]): number => (records.at(-1)?.number ?? 0) + 1;

const contractFile = (repository: string, name: string): string =>
  join(campaignFolder(repository, name), 'contract.json');

export const saveContract = (repository: string, contract: Contract): Promise<void> =>
  saveJson(contractFile(repository, contract.name), { hash: hashOf(contract), contract });

export async function readContract(repository: string, name: string): Promise<Contract | undefined> {
  const file = contractFile(repository, name);
  if (!existsSync(file)) return undefined;
  const { hash, contract } = await readJson(z.strictObject({ hash: z.string(), contract: contractSchema }), file);
  if (hashOf(contract) !== hash) throw new OperatorError(`${file} does not match its hash. Restore it.`);
  return contract;
}

/** Runs `work` as the only writer in a folder. The lock goes with the process, so a crash leaves none behind. */
export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const lock = await tryLock(join(folder, 'lock'));
  if (lock === undefined) throw new OperatorError(`Another \`agate crucible\` is at work in ${folder}. Wait for it.`);
  try {
    return await work();
  } finally {
    closeSync(lock);
  }
}
