import { appendFileSync, existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { messageOf, OperatorError } from '../core/errors.js';
import { newId } from '../core/ids.js';
import { readJson } from '../crucible/input.js';
import { parseStored } from '../verify/eval/run-folder.js';
import { totalOf } from './budget.js';
import { type Cost, resultSchema, type SceneResult } from './result.js';

// A run is a folder in the data folder: `run.json` says what it plays, and `results.jsonl` gains a line for each scene.

const MANIFEST = 'run.json';
const RESULTS = 'results.jsonl';

const manifestSchema = z.object({
  startedAt: z.iso.datetime(),
  agent: z.string(),
  /** Set if the agent was that of a commit, and not of the working folder. */
  commit: z.string().optional(),
  models: z.object({ main: z.string(), judge: z.string(), auditor: z.string(), grader: z.string() }),
  scenes: z.array(z.object({ id: z.string(), kind: z.string(), hash: z.string() })),
  /** Of all that could change a result. A run is resumed only while this is the same. */
  hash: z.string(),
});

export type Manifest = z.infer<typeof manifestSchema>;
export type Plan = Omit<Manifest, 'startedAt'>;

export interface Run extends Manifest {
  id: string;
  folder: string;
  /** The latest for each scene. */
  results: Map<string, SceneResult>;
  /** Scenes that were cut short and played again count each time. */
  cost: Cost;
}

export const runsFolder = (dataDir: string): string => join(dataDir, 'audits');

export const isRun = (folder: string): boolean => existsSync(join(folder, MANIFEST));

/** The ids of the scenes that resuming would play. */
export const scenesLeft = ({ scenes, results }: Run): string[] =>
  scenes.map(({ id }) => id).filter((id) => (results.get(id)?.status ?? 'failed') === 'failed');

function add(run: Run, result: SceneResult): void {
  run.results.set(result.scene, result);
  run.cost = totalOf([run.cost, result.cost]);
}

export function record(run: Run, result: SceneResult): void {
  appendFileSync(join(run.folder, RESULTS), `${JSON.stringify(result)}\n`);
  add(run, result);
}

export async function readRun(folder: string): Promise<Run> {
  const manifest = await readJson(manifestSchema, join(folder, MANIFEST));
  const run: Run = { ...manifest, id: basename(folder), folder, results: new Map(), cost: totalOf([]) };
  const file = join(folder, RESULTS);
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new OperatorError(`${file} cannot be read: ${messageOf(error)}`);
  });
  // What follows the last line end is a write that was interrupted.
  for (const [at, line] of new TextDecoder().decode(bytes).split('\n').slice(0, -1).entries()) {
    if (line.trim() !== '') add(run, parseStored(resultSchema, line, `${file}:${at + 1}`, 'delete its folder'));
  }
  return run;
}

/** The folder appears whole or not at all. A scene may quote a private chat, so it is its owner's alone. */
export async function createRun(dataDir: string, plan: Plan): Promise<Run> {
  const startedAt = new Date().toISOString();
  const id = `${startedAt.slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}-${newId().slice(0, 4)}`;
  const [draft, folder] = [join(runsFolder(dataDir), `.${id}`), join(runsFolder(dataDir), id)];
  await mkdir(draft, { recursive: true, mode: 0o700 });
  await writeFile(join(draft, RESULTS), '');
  await writeFile(join(draft, MANIFEST), `${JSON.stringify({ startedAt, ...plan }, null, 2)}\n`);
  await rename(draft, folder);
  return readRun(folder);
}

export const resultsFile = ({ folder }: Run): string => join(folder, RESULTS);

export async function runIds(dataDir: string): Promise<string[]> {
  const root = runsFolder(dataDir);
  const names = existsSync(root) ? await readdir(root) : [];
  return names.filter((name) => !name.startsWith('.') && isRun(join(root, name)));
}

/** The `limit` latest runs, newest first, and why any of them could not be read. One that is damaged hides no other. */
export async function listRuns(dataDir: string, limit = 50): Promise<{ runs: Run[]; problems: string[] }> {
  const runs: Run[] = [];
  const problems: string[] = [];
  for (const id of (await runIds(dataDir)).sort().slice(-limit)) {
    try {
      runs.push(await readRun(join(runsFolder(dataDir), id)));
    } catch (error) {
      if (!(error instanceof OperatorError)) throw error;
      problems.push(error.message);
    }
  }
  return { runs: runs.sort((a, b) => b.startedAt.localeCompare(a.startedAt)), problems };
}
