import { mkdir } from 'node:fs/promises';
import type { OpenTurn } from '../agent/state.js';
import type { AgentConfig } from '../config/config.js';
import type { Folders } from '../core/folders.js';
import { principalKey } from '../core/principal.js';
import { parentOf } from '../core/trigger.js';
import { openFolders } from '../tools/files/conversation.js';
import type { Claim } from './claim.js';

/**
 * The folders in which a turn's tools work. A sub-agent works in its parent's. Where several people can speak, a turn
 * that holds personal data works in a copy, so that the next person's turn finds nothing that it wrote.
 */
export async function foldersFor(
  { config, sessionId }: Claim,
  { opening, progress }: OpenTurn,
  agent: AgentConfig,
): Promise<Folders> {
  const parent = parentOf(opening.trigger);
  if (parent) {
    await mkdir(parent.workspace, { recursive: true, mode: 0o700 });
    return { workspace: parent.workspace, uploads: parent.uploads };
  }
  const needsCopy = progress.personalTo !== undefined && !opening.asker.dm;
  return openFolders(config.state, {
    sessionId,
    agent: opening.agent,
    sharedWorkspace: agent.workspace,
    person: needsCopy ? principalKey(opening.principal) : undefined,
  });
}
