import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { derivedId } from '../core/ids.js';
import { makePrivate } from '../store/cluster/layout.js';
import { copyCommit, git } from './git.js';

/** Where an experiment does its work, away from the repository and from the records. */
export interface Bench {
  repository: string;
  /** A new, empty folder, which lasts as long as the bench. */
  folder(): Promise<string>;
  /** A new repository that holds this commit and nothing else: no history, no other ref and no remote. */
  checkOut(commit: string): Promise<string>;
}

export const discard = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });

/** The caller makes `root`, and removes it afterwards. */
export async function benchIn(root: string, repository: string): Promise<Bench> {
  const folder = (): Promise<string> => mkdtemp(`${root}/`);
  const format = await git(repository, ['rev-parse', '--show-object-format']);

  async function checkOut(commit: string): Promise<string> {
    const checkout = await folder();
    await git(checkout, ['init', '--quiet', '--template=', `--object-format=${format}`]);
    await copyCommit(repository, checkout, commit, ['--depth=1']);
    await git(checkout, ['checkout', '--quiet', '--detach', commit]);
    return checkout;
  }

  return { repository, folder, checkOut };
}

/** The caller holds the lock of this `name`, so whatever is found on its bench was left by a crash. */
export async function withBench<T>(repository: string, name: string, work: (bench: Bench) => Promise<T>): Promise<T> {
  const root = join(tmpdir(), `crucible-${derivedId(repository, name)}`);
  await discard(root);
  await makePrivate(root);
  try {
    return await work(await benchIn(root, repository));
  } finally {
    await discard(root);
  }
}

export async function withCheckout<T>(bench: Bench, commit: string, work: (folder: string) => Promise<T>): Promise<T> {
  const checkout = await bench.checkOut(commit);
  try {
    return await work(checkout);
  } finally {
    await discard(checkout);
  }
}
