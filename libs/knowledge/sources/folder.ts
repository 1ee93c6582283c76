import type { Dirent } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, relative, sep } from 'node:path';
import type { Config } from '../../config/config.js';
import { codeOf } from '../../core/errors.js';
import type { Problem } from '../../store/knowledge/sources.js';
import { isWithin } from '../../tools/files/paths.js';
import { type Entry, isMedia, type Listing, type Loaded, UnreadableSource } from './listing.js';

const MAX_FILES = 200_000;
/** A file that was written this lately may be written again within one tick of its clock, so its times prove nothing. */
const SETTLED_MS = 2000;

/** Hidden files, packages, Agate's config, keys, and what Office, editors, Windows and macOS leave behind. */
const SKIPPED =
  /^(\..*|~\$.*|.*~|node_modules|__MACOSX|agate\.ya?ml|.*\.(env|pem)|id_(rsa|ecdsa|ed25519)|thumbs\.db|desktop\.ini)$/is;

type Kind = Pick<Dirent, 'isFile' | 'isDirectory'>;

const cannotRead = (error: unknown): string => `It cannot be read (${codeOf(error) ?? 'unknown error'}).`;

async function load(path: string, known: string, fileMegabytes: number): Promise<Loaded> {
  try {
    const { size, mtimeMs, ctimeMs } = await stat(path);
    const stamp = `${size}:${mtimeMs}:${ctimeMs}`;
    if (stamp === known) return { is: 'unchanged' };
    if (size > fileMegabytes * 2 ** 20) {
      const message = `It is over the limit of ${fileMegabytes} MiB. Split it, or raise limits.fileMegabytes.`;
      return { is: 'unreadable', message };
    }
    const isSettled = Math.abs(Date.now() - mtimeMs) > SETTLED_MS;
    const source = { name: basename(path), ...(/\.x?html?$/i.test(path) && { contentType: 'text/html' }) };
    return { is: 'read', stamp: isSettled ? stamp : '', data: await readFile(path), source };
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') return { is: 'unreadable', message: cannotRead(error) };
    return { is: 'gone', ...(path.includes('\ufffd') && { message: 'Its name is not UTF-8. Rename it.' }) };
  }
}

async function rootOf(folder: string): Promise<string> {
  try {
    await readdir(folder);
    return await realpath(folder);
  } catch (error) {
    const causes: Record<string, string> = {
      ENOENT: `There is no folder ${folder}. Create it, or correct the source's path.`,
      ENOTDIR: `${folder} is a file. Give the folder that holds it as the source's path.`,
    };
    const code = codeOf(error) ?? 'unknown error';
    throw new UnreadableSource(causes[code] ?? `${folder} cannot be read (${code}). Let Agate's user read it.`);
  }
}

type Settings = Pick<Config, 'file'> & {
  state: Pick<Config['state'], 'dataDir'>;
  limits: Pick<Config['limits'], 'fileMegabytes'>;
};

/** Lists the files under a folder, by their paths in it. */
export async function listFolder(folder: string, config: Settings, signal: AbortSignal): Promise<Listing> {
  const root = await rootOf(folder);
  const real = (path: string): Promise<string> => realpath(path).catch(() => path);
  const [dataDir, configFile] = [await real(config.state.dataDir), await real(config.file)];
  if (isWithin(dataDir, root))
    throw new UnreadableSource(`${folder} is in Agate's data folder, which is private. Move the documents out of it.`);
  const entries: Entry[] = [];
  const problems: Problem[] = [];
  const unlisted: string[] = [];

  /** Where a link leads, if that is in the folder and may be read. Otherwise says why not. */
  async function follow(path: string, parents: string[]): Promise<{ path: string; kind: Kind } | string> {
    const target = await realpath(path).catch(() => undefined);
    const kind = target && (await stat(target).catch(() => undefined));
    if (!target || !kind) return 'It is a link that leads nowhere.';
    if (!isWithin(root, target)) return 'It is a link out of the folder, and is not followed.';
    if (isWithin(dataDir, target)) return "It is a link into Agate's data folder, and is not followed.";
    // Kubernetes mounts a ConfigMap's files as links into a folder whose name starts with two dots.
    const names = relative(root, target).split(sep);
    if (names.some((name) => SKIPPED.test(name) && !name.startsWith('..')))
      return 'It is a link to something that is left out, and is not followed.';
    if (kind.isDirectory() && (parents.includes(target) || dirname(path) !== root))
      return 'It is a link to another part of the folder, and is not followed.';
    return { path: target, kind };
  }

  async function visit(directory: string, prefix: string, parents: string[]): Promise<void> {
    signal.throwIfAborted();
    const found = await readdir(directory, { withFileTypes: true }).catch((error: unknown) => {
      problems.push({ document: prefix || '.', message: cannotRead(error) });
      unlisted.push(prefix);
      return [];
    });
    for (const each of found.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (SKIPPED.test(each.name) || isMedia(each.name)) continue;
      const [name, here] = [prefix + each.name, `${directory}${sep}${each.name}`];
      const target = each.isSymbolicLink() ? await follow(here, parents) : { path: here, kind: each };
      if (typeof target === 'string') problems.push({ document: name, message: target });
      else if (target.path === dataDir || target.path === configFile) continue;
      else if (target.kind.isDirectory()) await visit(target.path, `${name}/`, [...parents, target.path]);
      else if (target.kind.isFile())
        entries.push({ name, load: (stamp) => load(target.path, stamp, config.limits.fileMegabytes) });
      if (entries.length > MAX_FILES)
        throw new UnreadableSource(`${folder} has over ${MAX_FILES} files. Split it into several sources.`);
    }
  }

  await visit(root, '', [root]);
  return { entries, problems, mayStillHave: (name) => unlisted.some((prefix) => name.startsWith(prefix)), atOnce: 8 };
}
