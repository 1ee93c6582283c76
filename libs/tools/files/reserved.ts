import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Config } from '../../config/config.js';
import { CODE_ROOT, packageFile } from '../../core/package.js';
import { placesHere } from '../../programs/places.js';

/** Agate's own files, which stay out of an agent's reach even when they lie in its workspace. */
export interface Reserved {
  /** Neither read, changed nor created. */
  hidden: readonly { path: string; kind: 'file' | 'folder' }[];
  /** Code and instructions that Agate loads with more authority than the agent has. */
  readOnly: readonly string[];
}

export const NOTHING_RESERVED: Reserved = { hidden: [], readOnly: [] };

export function reservedBy({ file, hooks, state, mcp, agents }: Config): Reserved {
  const home = dirname(file);
  const files = new Set([file, resolve(home, '.env'), resolve('.env'), ...hooks]);
  const own = [CODE_ROOT, packageFile('bin'), packageFile('prisma')];
  const loaded = [...own, ...placesHere().stores, resolve(home, 'node_modules'), resolve(home, 'AGENT.md')];
  const serverFiles = Object.values(mcp).flatMap(({ transport }) =>
    transport.kind === 'stdio' ? [transport.command, ...transport.args].map((arg) => resolve(transport.cwd, arg)) : [],
  );
  return {
    hidden: [...[...files].map((path) => ({ path, kind: 'file' as const })), { path: state.dataDir, kind: 'folder' }],
    readOnly: [
      ...loaded.filter((path) => existsSync(path)),
      ...Object.values(agents).flatMap((agent) => agent.skills),
      ...serverFiles.filter(isProgram),
    ],
  };
}

/** A server's other arguments are often the data that it serves, which the agent may be meant to change. */
const isProgram = (path: string): boolean => /\.([cm]?[jt]s|py|rb|sh|jar)$/.test(path) && existsSync(path);
