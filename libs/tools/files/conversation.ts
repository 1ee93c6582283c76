import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { StateConfig } from '../../config/config.js';
import { conversationFolder, privateWorkspace } from '../../config/folders.js';
import type { StoredFile } from '../../core/content.js';
import type { Folders } from '../../core/folders.js';
import { derivedId } from '../../core/ids.js';
import { unlessExisting } from './folder.js';
import { UPLOADS, uploadPath } from './uploads.js';
import { updateWorkingCopy } from './working-copy.js';
import { writeInWorkspace } from './workspace.js';

// A conversation's files in the data folder:
//
//   workspaces/SESSION/               the folder of its first agent
//   conversations/SESSION/
//     first-agent                     the name of that agent
//     uploads/ID/NAME                 each file as it was sent
//     agents/AGENT/workspace/         the folder of any other agent
//     agents/AGENT/personal/PERSON/   a copy of the agent's folder, for one person's turns that hold personal data
//
// Files flow one way: from the uploads to each agent's folder, and from there to each personal copy. So an agent can
// change an upload, and still pass nothing to another agent or person through it.

export const FIRST_AGENT = 'first-agent';

const makeFolder = (path: string): Promise<unknown> => mkdir(path, { recursive: true, mode: 0o700 });

/** Keeps a file that was sent in a conversation. Returns the path under which its agents find it. */
export async function saveUpload(
  state: StateConfig,
  sessionId: string,
  upload: Pick<StoredFile, 'id' | 'name'>,
  data: Uint8Array,
): Promise<string> {
  const path = uploadPath(upload);
  await writeInWorkspace(conversationFolder(state, sessionId), path, data);
  return path;
}

/** Records the agent as the conversation's first, unless there is one. Says whether it is the first. */
async function claimFirst(conversation: string, agent: string): Promise<boolean> {
  const record = join(conversation, FIRST_AGENT);
  await writeFile(record, agent, { flag: 'wx' }).catch(unlessExisting);
  return (await readFile(record, 'utf8')).trim() === agent;
}

/** Whose files a turn works on. */
export interface FolderOwner {
  sessionId: string;
  agent: string;
  /** The agent's `workspace`, if the operator gave it one. */
  sharedWorkspace?: string;
  /** Identifies the person, if what the turn writes must be kept from the others in the conversation. */
  person?: string;
}

/** Makes the folder that only this owner reaches, and brings it up to date. */
async function openOwnFolder(state: StateConfig, { sessionId, agent, person }: FolderOwner): Promise<string> {
  const conversation = conversationFolder(state, sessionId);
  const ofAgent = join(conversation, 'agents', agent);
  await makeFolder(ofAgent);
  const folder = (await claimFirst(conversation, agent))
    ? privateWorkspace(state, sessionId)
    : join(ofAgent, 'workspace');
  await makeFolder(folder);
  const uploads = join(conversation, UPLOADS);
  if (existsSync(uploads)) await updateWorkingCopy(uploads, join(folder, UPLOADS), join(ofAgent, 'uploads.stamp'));
  if (person === undefined) return folder;

  const personal = join(ofAgent, 'personal', derivedId(person));
  await makeFolder(personal);
  await updateWorkingCopy(folder, personal, `${personal}.stamp`);
  return personal;
}

/** Prepares the folders for a batch of tool calls. With a shared workspace, the owner's folder gives only the uploads. */
export async function openFolders(state: StateConfig, owner: FolderOwner): Promise<Folders> {
  const { sessionId, sharedWorkspace } = owner;
  if (sharedWorkspace === undefined) return { workspace: await openOwnFolder(state, owner) };
  await makeFolder(sharedWorkspace);
  if (!existsSync(join(conversationFolder(state, sessionId), UPLOADS))) return { workspace: sharedWorkspace };
  return { workspace: sharedWorkspace, uploads: join(await openOwnFolder(state, owner), UPLOADS) };
}

/** Deletes every file of a conversation. The record of its first agent goes last, so that no other can inherit. */
export async function removeFolders(state: StateConfig, sessionId: string): Promise<void> {
  for (const folder of [privateWorkspace(state, sessionId), conversationFolder(state, sessionId)])
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}
