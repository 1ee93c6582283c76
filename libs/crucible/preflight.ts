import { isUtf8 } from 'node:buffer';
import { sum } from 'd3-array';
import { diffLines } from 'diff';
import { type Contract, covers, evaluatorIn } from './contract.js';
import { gitBytes, isLink, parentsOf, type TreeFile, treeOf } from './git.js';

const MAX_FILE_BYTES = 1024 * 1024;

export interface Preflight {
  /** A producer is told the code. The path is for the operator. */
  refusals: { code: string; path?: string }[];
  /** Counted only until it is over the budget. */
  changedLines: number;
}

/** Read here, not by `git diff`, whose idea of what is binary a `.gitattributes` can change. */
async function textOf(repository: string, file: TreeFile | undefined): Promise<string | undefined> {
  if (!file) return '';
  const bytes = await gitBytes(repository, ['cat-file', 'blob', file.object]);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

/** Lines added and removed, or one more than `most`. A change of mode, or an empty file, counts as one. */
function linesBetween(before: string, after: string, most: number): number {
  const parts = diffLines(before, after, { maxEditLength: most });
  if (!parts) return most + 1;
  return sum(parts, ({ added, removed, count }) => (added || removed ? count : 0)) || 1;
}

/** Looks at a candidate before any of it runs. A rename is a removal and an addition, and both must be allowed. */
export async function preflight(
  repository: string,
  { allowedPaths, evaluator, budget }: Contract,
  head: string,
  candidate: string,
): Promise<Preflight> {
  const refusals: Preflight['refusals'] = [];
  const refuse = (code: string, path?: string): void => void refusals.push({ code, path });
  if (candidate !== head && (await parentsOf(repository, candidate)).join() !== head) refuse('not_one_commit_on_head');

  const [before, after] = await Promise.all([treeOf(repository, head), treeOf(repository, candidate)]);
  const changes = [...new Set([...before.keys(), ...after.keys()])]
    .map((path) => ({ path, was: before.get(path), is: after.get(path) }))
    .filter(({ was, is }) => was?.object !== is?.object || was?.mode !== is?.mode);
  if (changes.length === 0) refuse('no_change');
  if (evaluatorIn(after, evaluator.paths).hash !== evaluator.hash) refuse('evaluator_changed');

  let changedLines = 0;
  for (const { path, was, is } of changes) {
    if (!covers(allowedPaths, path)) refuse('path_not_allowed', path);
    const files = [was, is].filter((file) => file !== undefined);
    if (files.some(isLink)) refuse('link', path);
    else if (files.some(({ bytes }) => bytes > MAX_FILE_BYTES)) refuse('file_too_large', path);
    else if (changedLines <= budget.changedLines) {
      const [old, now] = await Promise.all([textOf(repository, was), textOf(repository, is)]);
      if (old === undefined || now === undefined) refuse('binary_file', path);
      else changedLines += linesBetween(old, now, budget.changedLines);
    }
  }
  if (changedLines > budget.changedLines) refuse('over_budget:changedLines');
  return { refusals, changedLines };
}
