import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, rename, rm, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { StateConfig } from '../../config/config.js';
import { CONVERSATIONS, conversationFolder, privateWorkspace, WORKSPACES } from '../../config/folders.js';
import type { Log } from '../../core/log.js';
import { loadFile } from '../../store/files.js';
import { agentsOf, filesSentIn, whileUpgradingFiles } from '../../store/old-files.js';
import type { Store } from '../../store/store.js';
import { FIRST_AGENT } from '../files/conversation.js';
import { uploadPath } from '../files/uploads.js';
import { writeInWorkspace } from '../files/workspace.js';

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

/** The sessions whose workspace is from format 1. Today a conversation's folder is made before its workspace. */
async function oldWorkspaces({ dataDir }: StateConfig): Promise<string[]> {
  const workspaces = await namesIn(join(dataDir, WORKSPACES));
  const conversations = new Set(await namesIn(join(dataDir, CONVERSATIONS)));
  return workspaces.filter((sessionId) => !conversations.has(sessionId));
}

/** Takes each upload as it was sent, since the one in the workspace may hold what an agent has added. */
async function copyUploads(store: Store, sessionId: string, workspace: string, to: string): Promise<void> {
  for (const file of await filesSentIn(store, sessionId)) {
    const path = uploadPath(file);
    const placed = await lstat(join(workspace, path)).catch(() => undefined);
    const data = placed && (await loadFile(store, sessionId, file.id));
    if (!placed || !data) continue;
    await writeInWorkspace(to, path, data);
    // With a later time, it would replace the one in the workspace.
    await utimes(join(to, path), placed.atime, placed.mtime);
  }
}

/**
 * Leaves an old workspace where it is, and gives it to the session's agent. If several agents had turns there, it may
 * hold the data of any of them, so none gets it. Its uploads are the conversation's in either case.
 */
async function adopt(state: StateConfig, store: Store, log: Log, sessionId: string): Promise<void> {
  const workspace = privateWorkspace(state, sessionId);
  const conversation = conversationFolder(state, sessionId);
  // Another process may have done it meanwhile.
  if (existsSync(conversation)) return;
  const agents = await agentsOf(store, sessionId);
  if (agents.length === 0) return;
  const draft = `${conversation}.tmp`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true, mode: 0o700 });
  await writeFile(join(draft, FIRST_AGENT), agents.length === 1 ? agents : '');
  await copyUploads(store, sessionId, workspace, draft);
  await rename(draft, conversation);
  if (agents.length === 1) return;
  log.warn(
    { sessionId, agents },
    `Several agents worked in ${workspace}, so it is kept but none of them can reach it. To give it to one, write that agent's name into ${join(conversation, FIRST_AGENT)}.`,
  );
}

export async function adoptWorkspaces(state: StateConfig, store: Store, log: Log): Promise<void> {
  for (const sessionId of await oldWorkspaces(state))
    await whileUpgradingFiles(store, () => adopt(state, store, log, sessionId));
}
