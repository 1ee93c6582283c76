import { constants, lstat, mkdir, open, realpath } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { openByteBudget } from '../../core/byte-budget.js';
import { codeOf } from '../../core/errors.js';
import type { Folders } from '../../core/folders.js';
import { type Lock, type ToolContext, ToolFailure } from '../tool.js';
import { inFolder, replaceFile } from './folder.js';
import { follow, inOverlay, isWithin } from './paths.js';
import type { Reserved } from './reserved.js';
import { type Overlays, uploadOverlays } from './uploads.js';

/** A folder that no path leads out of. Every path in here is real: it holds no link. */
export interface Workspace {
  root: string;
  hidden: readonly string[];
  readOnly: readonly string[];
  overlays: Overlays;
}

/** A shell command may touch any file, so all that change a workspace take turns. */
export const wholeWorkspace = ({ workspace }: ToolContext): Lock => ({ resource: `workspace:${workspace}` });

/** What is reserved around the workspace does not count: a session's own folder lies in the data folder. */
export async function openWorkspace({ workspace, uploads }: Folders, reserved: Reserved): Promise<Workspace> {
  const root = await explained('.', () => realpath(workspace));
  const inside = async (paths: readonly string[]): Promise<string[]> =>
    (await Promise.all(paths.map((path) => follow(path)))).filter((path) => isWithin(root, path));
  return {
    root,
    hidden: await inside(reserved.hidden.map(({ path }) => path)),
    readOnly: await inside(reserved.readOnly),
    overlays: await uploadOverlays(root, uploads),
  };
}

/** On macOS, `.ENV` opens `.env`. */
const folded = (path: string): string => path.normalize().toUpperCase().toLowerCase();

export const isAmong = (paths: readonly string[], path: string): boolean =>
  paths.some((each) => isWithin(folded(each), folded(path)));

const outside = (path: string): ToolFailure =>
  new ToolFailure(`${JSON.stringify(path)} leads out of the folder that you may use. Give a path inside it.`);

/** Turns a path that a model gave into an absolute one in the workspace that holds no link. */
export async function locate({ root, hidden, overlays }: Workspace, path: string): Promise<string> {
  const located = await follow(resolve(root, path), [], overlays);
  if (!isWithin(root, located)) throw outside(path);
  if (isAmong(hidden, located)) throw new ToolFailure(`${JSON.stringify(path)} is private to Agate. Do without it.`);
  return located;
}

/** Where a located path is on the disk, and the folder from which to reach it. */
export const onDisk = ({ root, overlays }: Workspace, located: string): { root: string; real: string } =>
  inOverlay(overlays, located) ?? { root, real: located };

const IS_FOLDER = 'is a folder. Name a file.';
const PROBLEMS: Record<string, string> = {
  ENOENT: 'does not exist. List the files to see what does.',
  EISDIR: IS_FOLDER,
  ENOTDIR: 'has a file or link where a folder should be. Use another path.',
  ENAMETOOLONG: 'has a name that is too long. Shorten it.',
  EACCES: 'is closed to you by its permissions. Use another path.',
  ENOSPC: 'was not written, because the disk is full. Tell the person.',
};

/** Puts the system's errors in a model's terms. Writes are atomic, so after an error nothing has changed. */
export async function explained<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const code = codeOf(error);
    if (code === undefined) throw error;
    throw new ToolFailure(`${JSON.stringify(path)} ${PROBLEMS[code] ?? `cannot be used (${code}). Use another path.`}`);
  }
}

export async function readBytes(workspace: Workspace, path: string, fileMegabytes: number): Promise<Buffer> {
  const maxBytes = fileMegabytes * 2 ** 20;
  const { root, real } = onDisk(workspace, await locate(workspace, path));
  const refusal = (problem: string): ToolFailure => new ToolFailure(`${JSON.stringify(path)} ${problem}`);
  if (real === root) throw refusal(IS_FOLDER);
  // Without O_NONBLOCK, opening a named pipe waits for ever.
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  return explained(path, async () => {
    const file = await inFolder({ root, folder: dirname(real) }, (pinned) => open(join(pinned, basename(real)), flags));
    try {
      const found = await file.stat();
      if (!found.isFile()) throw refusal(found.isDirectory() ? IS_FOLDER : 'is not a regular file. Name one that is.');
      if (found.size > maxBytes) throw refusal(`is over the limit of ${fileMegabytes} MiB. Use a smaller part of it.`);
      // What is appended from here on is left out.
      const data = Buffer.alloc(found.size);
      let filled = 0;
      while (filled < data.length) {
        const { bytesRead } = await file.read(data, filled, data.length - filled, filled);
        if (bytesRead === 0) break;
        filled += bytesRead;
      }
      return data.subarray(0, filled);
    } finally {
      await file.close();
    }
  });
}

const reading = openByteBudget({ largeMiB: 40 });

/** Lends a file's bytes to `use`, once there is room for them in memory. */
export async function withBytes<T>(
  workspace: Workspace,
  path: string,
  { fileMegabytes, signal }: { fileMegabytes: number; signal: AbortSignal },
  use: (data: Buffer) => Promise<T>,
): Promise<T> {
  const found = await lstat(onDisk(workspace, await locate(workspace, path)).real).catch(() => undefined);
  const bytes = Math.min(found?.size ?? 0, fileMegabytes * 2 ** 20);
  let hasBegun = false;
  return reading(bytes, signal, async () => {
    hasBegun = true;
    return use(await readBytes(workspace, path, fileMegabytes));
  }).catch((error: unknown) => {
    // Any other error would leave it in doubt whether an edit was made.
    throw hasBegun ? error : new ToolFailure('Too many files are being read just now, so nothing was done. Try again.');
  });
}

function write(path: string, { root, real }: { root: string; real: string }, data: Uint8Array): Promise<void> {
  if (real === root) throw new ToolFailure(`${JSON.stringify(path)} ${IS_FOLDER}`);
  return explained(path, () =>
    inFolder({ root, folder: dirname(real), create: true }, (pinned) => replaceFile(pinned, basename(real), data)),
  );
}

export async function writeBytes(
  workspace: Workspace,
  path: string,
  data: Uint8Array,
  fileMegabytes: number,
): Promise<void> {
  const located = await locate(workspace, path);
  const name = JSON.stringify(path);
  if (path.endsWith('/')) throw new ToolFailure(`${name} ${IS_FOLDER}`);
  if (isAmong(workspace.readOnly, located)) throw new ToolFailure(`${name} is read-only. Write somewhere else.`);
  if (data.length > fileMegabytes * 2 ** 20)
    throw new ToolFailure(`${name} would be over the limit of ${fileMegabytes} MiB. Split it.`);
  await write(relative(workspace.root, located) || '.', onDisk(workspace, located), data);
}

/**
 * Writes a file for Agate itself, atomically, and makes its folders. It follows no link, so the file lands at exactly
 * `path` or a `ToolFailure` says why not. Nothing is reserved from it: keep names that users chose in a subfolder.
 */
export async function writeInWorkspace(workspace: string, path: string, data: Uint8Array): Promise<void> {
  await mkdir(workspace, { recursive: true, mode: 0o700 });
  const root = await realpath(workspace);
  const target = resolve(root, path);
  if (!isWithin(root, target)) throw outside(path);
  await write(path, { root, real: target }, data);
}
