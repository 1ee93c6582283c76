import { appendFile, lstat, mkdir, readdir, readFile, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Config, StateConfig } from '../../config/config.js';
import { CONVERSATIONS, conversationFolder } from '../../config/folders.js';
import { copyTree } from '../../core/copy-tree.js';
import { derivedId, sha256 } from '../../core/ids.js';
import type { Log } from '../../core/log.js';
import { loadFile } from '../../store/files.js';
import { filesSentIn, type SentFile, sessionsWithFiles, whileUpgradingFiles } from '../../store/old-files.js';
import type { Store } from '../../store/store.js';
import { saveUpload } from '../files/conversation.js';
import { UPLOADS, uploadFolder, uploadFoldersIn } from '../files/uploads.js';

/** Lists the folders that only look like an upload's, such as `uploads/20260101`, so that each is examined once. */
const examinedList = ({ dataDir }: StateConfig): string => join(dataDir, CONVERSATIONS, 'not-uploads');

/** The folders in shared workspaces in which format 1 may have put an upload. */
async function oldUploadFolders({ agents, state }: Config): Promise<string[]> {
  const found: string[] = [];
  for (const workspace of new Set(Object.values(agents).flatMap((agent) => agent.workspace ?? []))) {
    const uploads = join(workspace, UPLOADS);
    for (const name of await uploadFoldersIn(uploads)) found.push(join(uploads, name));
  }
  if (found.length === 0) return [];
  const examined = new Set((await readFile(examinedList(state), 'utf8').catch(() => '')).split('\n'));
  return found.filter((folder) => !examined.has(folder));
}

/** The largest upload that those releases took. */
const OLD_UPLOAD_BYTES = 20 * 2 ** 20;

/** Whether a file is an upload that nobody has changed: its folder is then named after its content. */
async function isAsSent(path: string): Promise<boolean> {
  const found = await lstat(path).catch(() => undefined);
  if (!found?.isFile() || found.size > OLD_UPLOAD_BYTES) return false;
  const data = await readFile(path).catch(() => undefined);
  return data !== undefined && uploadFolder(derivedId(sha256(data))) === basename(dirname(path));
}

/** Copies first, since a workspace may be on another disk, and a crash must lose nothing. */
async function move(folder: string, into: string): Promise<void> {
  await mkdir(into, { recursive: true, mode: 0o700 });
  const unread = (await copyTree(folder, join(into, basename(folder)))).find(({ problem }) => problem);
  if (unread) throw new Error(`${unread.path} could not be read (${unread.problem})`);
  await rm(folder, { recursive: true });
}

async function setAside({ dataDir }: StateConfig, log: Log, folder: string): Promise<void> {
  const into = join(dataDir, 'unclaimed-uploads');
  await move(folder, into);
  log.warn(
    `${folder} belongs to no one conversation, so it was moved to ${into}. Delete it there if you do not need it.`,
  );
}

/** The same file was sent in several conversations. Each gets it as it was sent, since nothing says who changed it. */
async function shareOut(state: StateConfig, store: Store, folder: string, sent: readonly SentFile[]): Promise<void> {
  for (const file of sent) {
    const data = await loadFile(store, file.sessionId, file.id);
    if (data) await saveUpload(state, file.sessionId, file, data);
  }
  for (const { name } of sent) if (await isAsSent(join(folder, name))) await rm(join(folder, name));
}

async function moveFolder(
  state: StateConfig,
  store: Store,
  log: Log,
  folder: string,
  sent: readonly SentFile[],
): Promise<void> {
  const [sessionId, ...others] = new Set(sent.map((file) => file.sessionId));
  const names = await readdir(folder).catch(() => []);
  // Another process has moved it meanwhile, or it is the mount point of a command that is running.
  if (names.length === 0) return;
  if (sessionId !== undefined && others.length === 0)
    return move(folder, join(conversationFolder(state, sessionId), UPLOADS));
  if (sessionId !== undefined) {
    await shareOut(state, store, folder, sent);
    return rmdir(folder).catch(() => setAside(state, log, folder));
  }
  // Format 1 left an upload behind when its conversation was erased.
  for (const name of names) if (await isAsSent(join(folder, name))) return setAside(state, log, folder);
  await mkdir(dirname(examinedList(state)), { recursive: true, mode: 0o700 });
  await appendFile(examinedList(state), `${folder}\n`);
}

/** Moves uploads out of shared workspaces, each to the conversation in which it was sent. The operator's files stay. */
export async function moveUploads(config: Config, store: Store, log: Log): Promise<void> {
  const folders = await oldUploadFolders(config);
  if (folders.length === 0) return;
  const sentTo = new Map(folders.map((folder): [string, SentFile[]] => [basename(folder), []]));
  for (const sessionId of await sessionsWithFiles(store, [...sentTo.keys()]))
    for (const file of await filesSentIn(store, sessionId)) sentTo.get(uploadFolder(file.id))?.push(file);
  for (const folder of folders)
    await whileUpgradingFiles(store, () =>
      moveFolder(config.state, store, log, folder, sentTo.get(basename(folder)) ?? []),
    );
}
