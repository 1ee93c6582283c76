import { join } from 'node:path';
import type { StateConfig } from './config.js';

export const WORKSPACES = 'workspaces';

/** Where a session works when its agent has no workspace of its own. */
export const privateWorkspace = ({ dataDir }: StateConfig, sessionId: string): string =>
  join(dataDir, WORKSPACES, sessionId);
