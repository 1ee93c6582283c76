import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, truncate, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { codeOf, messageOf, OperatorError } from '../../core/errors.js';
import { type CaseLine, parseCases } from './cases.js';

const MANIFEST = 'run.json';
const CASES = 'cases.jsonl';
const REPLIES = 'replies.jsonl';

const manifestSchema = z.object({
  startedAt: z.iso.datetime(),
  /** The name of the case file. */
  source: z.string(),
  judges: z.array(z.object({ name: z.string(), engine: z.enum(['llm', 'jev', 'jev-first']) })),
  /** How far from 1 Jev's probabilities may sum. */
  tolerance: z.number(),
  timeoutMs: z.number(),
  /** Of the cases and the three settings above. */
  hash: z.string(),
});

/** One judgment. No verdict is stored: a report reads it from `raw` again. */
const replySchema = z.object({
  judge: z.string(),
  case: z.string(),
  latencyMs: z.number(),
  raw: z.string().optional(),
  /** Why there is no verdict, whatever `raw` holds. */
  problem: z.string().optional(),
  /** With `jev-first`, why Jev left the case to the LLM judge, whose reply `raw` then is. */
  wentOn: z.string().optional(),
  tokens: z.number().optional(),
  usd: z.number().optional(),
});

export type Manifest = z.infer<typeof manifestSchema>;
export type MeasuredJudge = Manifest['judges'][number];
export type Reply = z.infer<typeof replySchema>;
export type Plan = Omit<Manifest, 'startedAt' | 'hash'> & { cases: CaseLine[] };

export interface Run {
  folder: string;
  manifest: Manifest;
  cases: CaseLine[];
  /** Oldest first. A later reply to the same question takes the place of an earlier one. */
  replies: Reply[];
}

export const runsFolder = (dataDir: string): string => join(dataDir, 'judge-runs');

export const isRun = (folder: string): boolean => existsSync(join(folder, MANIFEST));

const hashOf = ({ cases, judges, tolerance, timeoutMs }: Plan): string =>
  createHash('sha256')
    .update(JSON.stringify([cases, judges, tolerance, timeoutMs]))
    .digest('hex');

/** The same plan gets the same folder, so that the same command resumes. */
export const defaultFolder = (dataDir: string, plan: Plan): string =>
  join(runsFolder(dataDir), `${basename(plan.source, '.jsonl').slice(0, 40)}-${hashOf(plan).slice(0, 8)}`);

/** A judge's latest reply to each case, by the case's id. */
export const repliesOf = ({ replies }: Run, judge: string): Map<string, Reply> =>
  new Map(replies.filter((reply) => reply.judge === judge).map((reply) => [reply.case, reply]));

export function record(run: Run, reply: Reply): void {
  appendFileSync(join(run.folder, REPLIES), `${JSON.stringify(reply)}\n`);
  run.replies.push(reply);
}

export function parseStored<T>(
  schema: z.ZodType<T>,
  json: string,
  place: string,
  remedy = 'start a new run with --out',
): T {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    throw new OperatorError(`${place} is damaged. Restore it, or ${remedy}.`);
  }
}

/** A file that cannot be read or written is the operator's to fix. */
function explain(folder: string, error: unknown): never {
  throw codeOf(error) ? new OperatorError(`The run in ${folder} cannot be used: ${messageOf(error)}`) : error;
}

export async function readRun(folder: string): Promise<Run> {
  if (!isRun(folder)) throw new OperatorError(`${folder} holds no run. \`agate judge list\` shows the stored ones.`);
  const read = (name: string): Promise<string> =>
    readFile(join(folder, name)).then(
      (bytes) => new TextDecoder().decode(bytes),
      (error: unknown) => explain(folder, error),
    );
  const manifest = parseStored(manifestSchema, await read(MANIFEST), join(folder, MANIFEST));
  const cases = parseCases(await read(CASES), join(folder, CASES));
  // What follows the last line end is a write that was interrupted.
  const lines = (await read(REPLIES)).split('\n').slice(0, -1);
  const replies = lines.flatMap((line, at) =>
    line.trim() === '' ? [] : [parseStored(replySchema, line, `Line ${at + 1} of ${join(folder, REPLIES)}`)],
  );
  return { folder, manifest, cases, replies };
}

/** The folder appears whole or not at all. Cases may quote private chats, so it is its owner's alone. */
async function createRun(folder: string, plan: Plan): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if ((await readdir(folder)).length > 0) {
    throw new OperatorError(`${folder} holds files that are not a run. Name a new or empty folder.`);
  }
  const { cases, ...settings } = plan;
  const manifest: Manifest = { startedAt: new Date().toISOString(), ...settings, hash: hashOf(plan) };
  const draft = join(folder, '..', `.draft-${randomUUID()}`);
  await mkdir(draft, { mode: 0o700 });
  await writeFile(join(draft, CASES), cases.map((line) => `${JSON.stringify(line)}\n`).join(''));
  await writeFile(join(draft, REPLIES), '');
  await writeFile(join(draft, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
  await rename(draft, folder);
}

export async function dropTornLine(file: string): Promise<void> {
  await truncate(file, (await readFile(file)).lastIndexOf('\n') + 1);
}

/** Starts a run of this plan, or takes up the one that the folder holds. */
export async function openRun(folder: string, plan: Plan): Promise<Run> {
  if (!isRun(folder)) await createRun(folder, plan).catch((error: unknown) => explain(folder, error));
  const run = await readRun(folder);
  if (run.manifest.hash !== hashOf(plan)) {
    throw new OperatorError(`${folder} holds a run with other cases, judges or settings. Name another folder.`);
  }
  await dropTornLine(join(folder, REPLIES)).catch((error: unknown) => explain(folder, error));
  return run;
}
