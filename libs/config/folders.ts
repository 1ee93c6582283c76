import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { StateConfig } from './config.js';

export const WORKSPACES = 'workspaces';
export const CONVERSATIONS = 'conversations';

/** The private workspace of a conversation's first agent, which in most conversations is the only one. */
export const privateWorkspace = ({ dataDir }: StateConfig, sessionId: string): string =>
  join(dataDir, WORKSPACES, sessionId);

/** Holds all other files of a conversation. `libs/tools/files/conversation.ts` lays it out. */
export const conversationFolder = ({ dataDir }: StateConfig, sessionId: string): string =>
  join(dataDir, CONVERSATIONS, sessionId);

/** Where a terminal saves a file that came with an answer. */
export const receivedFolder = (dataDir: string, fileId: string): string => join(dataDir, 'received', fileId);

/** The lines that were typed into `agate chat`. */
export const historyFile = (dataDir: string): string => join(dataDir, 'chat-history');

/** Encrypts the tokens of MCP servers, unless AGATE_TOKEN_KEY does. */
export const tokenKeyFile = (dataDir: string): string => join(dataDir, 'token.key');

/** Keeps a new folder out of git. One that exists is left as it is, since it may hold the operator's own files. */
export async function makeDataFolder(dataDir: string): Promise<void> {
  const isNew = (await mkdir(dataDir, { recursive: true, mode: 0o700 })) !== undefined;
  if (isNew) await writeFile(join(dataDir, '.gitignore'), '*\n');
}
