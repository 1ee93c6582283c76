import { realpath } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { z } from 'zod';
import { OperatorError } from '../core/errors.js';
import { countFamilies, type Evidence, label, MAX_DRAWS, MAX_TASKS } from './evidence.js';
import { git, treeOf } from './git.js';
import { hashOf, inOrder, readJsonLines } from './input.js';

/** Its other keys are the assay's business. */
const taskSchema = z.looseObject({ id: label, family: label });
export type Task = z.infer<typeof taskSchema>;

/** What a contract knows of a task. */
export const taskStubSchema = z.strictObject({ id: label, family: label, hash: z.string() });
export type TaskStub = z.infer<typeof taskStubSchema>;

export interface Pack {
  file: string;
  /** In the order of their ids, as are the stubs. */
  tasks: Task[];
  stubs: TaskStub[];
}

/** The hash leaves the names out, so that a renamed task is still known. A task that is only a name is its id. */
const stubOf = ({ id, family, ...content }: Task): TaskStub => ({
  id,
  family,
  hash: hashOf(Object.keys(content).length > 0 ? content : { id }),
});

export async function readPack(file: string): Promise<Pack> {
  const tasks = (await readJsonLines(taskSchema, file)).sort((a, b) => inOrder(a.id, b.id));
  if (tasks.length === 0 || tasks.length > MAX_TASKS) {
    throw new OperatorError(`${file} holds ${tasks.length} tasks. A pack has from 1 to ${MAX_TASKS}, one a line.`);
  }
  const stubs = tasks.map(stubOf);
  const idByHash = new Map<string, string>();
  for (const [at, { id, hash }] of stubs.entries()) {
    if (id === stubs[at - 1]?.id) throw new OperatorError(`${file}: id: "${id}" is given twice.`);
    const twin = idByHash.get(hash);
    if (twin) throw new OperatorError(`${file}: "${twin}" and "${id}" differ only in id or family. Remove one.`);
    idByHash.set(hash, id);
  }
  return { file, tasks, stubs };
}

/** Refuses, before anything is spent, a pack on which the rule could keep nothing. */
export function checkSize({ file, tasks }: Pack, rule: Evidence['promotion']): void {
  const families = countFamilies(tasks);
  const has = `${file} has ${tasks.length} tasks in ${families} families`;
  if (tasks.length < rule.minimumTasks) throw new OperatorError(`${has}, fewer than promotion.minimumTasks.`);
  if (families < rule.minimumFamilies) throw new OperatorError(`${has}, fewer than promotion.minimumFamilies.`);
  if (families * rule.bootstrapSamples > MAX_DRAWS) {
    throw new OperatorError(`${has}. Families times promotion.bootstrapSamples may be at most ${MAX_DRAWS}.`);
  }
}

/** A producer is given the whole commit, so the answers must not be in it: not as a copy, nor as an older version. */
export async function checkHidden({ file }: Pack, repository: string, commit: string): Promise<void> {
  const real = await realpath(file);
  const object = await git(repository, ['hash-object', '--no-filters', '--', real]);
  const ownPath = await git(dirname(real), ['rev-parse', '--path-format=absolute', '--git-common-dir', '--show-prefix'])
    .then((found) => found.split('\n'))
    .then(([home, prefix = '']) => (home === repository ? prefix + basename(real) : undefined))
    .catch(() => undefined);
  for (const [path, entry] of await treeOf(repository, commit)) {
    if (entry.object !== object && path !== ownPath) continue;
    throw new OperatorError(
      `The task pack is committed as ${path}, where a producer would read its answers. Keep it out of the repository.`,
    );
  }
}
