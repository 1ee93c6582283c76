import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { sum } from 'd3-array';
import { OperatorError } from '../../core/errors.js';
import { clusterOf, outcomesOf, type Rates, ratesOf } from './outcomes.js';
import { isRun, type Run, readRun, runsFolder } from './run-folder.js';

export interface RunSummary {
  id: string;
  folder: string;
  startedAt: string;
  source: string;
  cases: number;
  clusters: number;
  /** Who labelled the cases, as they say. */
  labelledBy: string[];
  calls: { done: number; total: number };
  judges: (Rates & { name: string })[];
}

export interface RunListing {
  /** Newest first. */
  runs: RunSummary[];
  /** Why each run that is left out could not be read. */
  problems: string[];
}

/** The figures that need no resampling. */
export function summarise(run: Run): RunSummary {
  const { folder, manifest, cases } = run;
  const judges = manifest.judges.map((judge) => ({ name: judge.name, ...ratesOf(outcomesOf(run, judge), judge) }));
  return {
    id: basename(folder),
    folder,
    startedAt: manifest.startedAt,
    source: manifest.source,
    cases: cases.length,
    clusters: new Set(cases.map(clusterOf)).size,
    labelledBy: [...new Set(cases.flatMap(({ labelledBy }) => labelledBy ?? []))],
    calls: { done: sum(judges, ({ unusable }) => unusable.of), total: cases.length * judges.length },
    judges,
  };
}

/** The runs that are stored in the data folder. One that is damaged hides no other. */
export async function listRuns(dataDir: string): Promise<RunListing> {
  const root = runsFolder(dataDir);
  const names = existsSync(root) ? await readdir(root) : [];
  const folders = names.filter((name) => !name.startsWith('.draft-')).map((name) => join(root, name));
  const listing: RunListing = { runs: [], problems: [] };
  for (const folder of folders.filter(isRun)) {
    try {
      listing.runs.push(summarise(await readRun(folder)));
    } catch (error) {
      if (!(error instanceof OperatorError)) throw error;
      listing.problems.push(error.message);
    }
  }
  listing.runs.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  return listing;
}
