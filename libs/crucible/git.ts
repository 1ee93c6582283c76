import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { codeOf, OperatorError } from '../core/errors.js';

const TIMEOUT_MS = 300_000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** No hook runs, and neither the user's config nor their identity is used. Commands get these too. */
export const GIT_ENV = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_COUNT: '2',
  GIT_CONFIG_KEY_0: 'core.hooksPath',
  GIT_CONFIG_VALUE_0: devNull,
  GIT_CONFIG_KEY_1: 'core.fsmonitor',
  GIT_CONFIG_VALUE_1: 'false',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_TERMINAL_PROMPT: '0',
  GIT_AUTHOR_NAME: 'Crucible',
  GIT_AUTHOR_EMAIL: 'crucible@agate.invalid',
  GIT_COMMITTER_NAME: 'Crucible',
  GIT_COMMITTER_EMAIL: 'crucible@agate.invalid',
};

export class GitError extends OperatorError {}

export const gitBytes = (repository: string, args: string[], input = ''): Promise<Buffer> =>
  new Promise((resolve, reject) => {
    // Nothing else of the environment, since a GIT_DIR in it would point at another repository.
    const env = { PATH: process.env.PATH, ...GIT_ENV };
    const options = { env, encoding: 'buffer', timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES } as const;
    const { stdin } = execFile('git', ['-C', repository, ...args], options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (codeOf(error) === 'ENOENT') reject(new OperatorError('Crucible needs git 2.32 or later. Install it.'));
      else reject(new GitError(`git failed in ${repository}: ${stderr.toString().trim() || error.message}`));
    });
    stdin?.on('error', () => {}).end(input);
  });

export const git = async (repository: string, args: string[], input?: string): Promise<string> =>
  (await gitBytes(repository, args, input)).toString().trimEnd();

/** The `.git` folder that holds the refs of the repository around `folder`. Nothing here is given a working tree. */
export const findRepository = (folder: string): Promise<string> =>
  git(folder, ['rev-parse', '--path-format=absolute', '--git-common-dir']);

/** The full id of an object, or nothing if there is none by that name. */
export async function lookUp(repository: string, revision: string): Promise<string | undefined> {
  if (/[\n\0]/.test(revision)) return undefined;
  const found = await git(repository, ['cat-file', '--batch-check=%(objectname)'], `${revision}\n`);
  return /^[\da-f]+$/.test(found) ? found : undefined;
}

export const findCommit = (repository: string, revision: string): Promise<string | undefined> =>
  lookUp(repository, `${revision}^{commit}`);

export const parentsOf = async (repository: string, commit: string): Promise<string[]> =>
  (await git(repository, ['rev-parse', `${commit}^@`])).split('\n').filter(Boolean);

export interface TreeFile {
  mode: string;
  object: string;
  bytes: number;
}

/** A symbolic link or a submodule. */
export const isLink = ({ mode }: TreeFile): boolean => !mode.startsWith('100');

/** Every file of a commit, by its path. */
export async function treeOf(repository: string, commit: string): Promise<Map<string, TreeFile>> {
  const listing = await git(repository, ['ls-tree', '-r', '-l', '-z', '--full-tree', commit]);
  const entries = [...listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)];
  return new Map(
    entries.map(([, mode = '', object = '', size, path = '']) => [path, { mode, object, bytes: Number(size) || 0 }]),
  );
}

/** Copies objects, and writes no ref. */
export async function copyCommit(from: string, to: string, commit: string, options: string[]): Promise<void> {
  const quietly = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
  await git(to, ['-c', 'protocol.version=2', 'fetch', ...quietly, ...options, '--', from, commit]);
}

export const short = (hash: string): string => hash.slice(0, 10);
