import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Config } from '../../../libs/config/config.js';
import { loadConfig } from '../../../libs/config/load.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { benchIn } from '../../../libs/crucible/bench.js';
import { findCommit, findRepository, GitError, git } from '../../../libs/crucible/git.js';
import { isRun, type Run, readRun, runsFolder } from '../../../libs/improve/runs.js';
import type { Boot } from '../boot.js';
import { catalog } from '../catalog.js';
import { makeScratchFolder } from './scratch.js';

/** What `--against` names. */
export type Baseline = { run: Run } | { commit: string; config: Config };

/** A run's name or its folder. */
export async function findRun({ cwd, config }: Boot, name: string): Promise<Run | undefined> {
  const folder = [join(runsFolder(config.state.dataDir), name), resolve(cwd, name)].find(isRun);
  return folder === undefined ? undefined : readRun(folder);
}

/** A commit is checked out away from the working folder, until the boot closes. Keys come from today's `.env`. */
export async function findBaseline(boot: Boot, name: string): Promise<Baseline> {
  const run = await findRun(boot, name);
  if (run) return { run };

  const { file } = boot.config;
  const neither = `--against: "${name}" is no stored run`;
  const repository = await findRepository(dirname(file)).catch((error: unknown) => {
    throw error instanceof GitError ? new OperatorError(`${neither}, and no commit. ${error.message}`) : error;
  });
  const commit = await findCommit(repository, name);
  if (!commit) throw new OperatorError(`${neither}, and no commit in ${repository}. A shallow clone has to fetch it.`);
  const path = join(await git(dirname(file), ['rev-parse', '--show-prefix']), basename(file));

  const bench = await benchIn(await makeScratchFolder(boot), repository);
  const AGATE_CONFIG = join(await bench.checkOut(commit), path);
  if (!existsSync(AGATE_CONFIG)) throw new OperatorError(`--against: the commit "${name}" has no ${path}.`);
  return { commit, config: await loadConfig({ cwd: boot.cwd, env: { ...boot.env, AGATE_CONFIG }, catalog }) };
}
