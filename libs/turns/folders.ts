import { mkdir } from 'node:fs/promises';
import type { OpenTurn } from '../agent/state.js';
import type { AgentConfig } from '../config/config.js';
import { privateWorkspace } from '../config/folders.js';
import type { Folders } from '../core/folders.js';
import { parentOf } from '../core/trigger.js';
import type { Claim } from './claim.js';

/** The folders in which a turn's tools work. They are made when they are first asked for. */
export async function foldersFor(
  { config, sessionId }: Claim,
  { opening }: OpenTurn,
  agent: AgentConfig,
): Promise<Folders> {
  const workspace =
    parentOf(opening.trigger)?.workspace ?? agent.workspace ?? privateWorkspace(config.state, sessionId);
  await mkdir(workspace, { recursive: true, mode: 0o700 });
  return { workspace };
}
