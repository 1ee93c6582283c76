import { join } from 'node:path';
import { CONVERSATIONS, WORKSPACES } from '../../config/folders.js';
import { copyTree, type LeftOut } from '../../core/copy-tree.js';

export type { LeftOut } from '../../core/copy-tree.js';

const FOLDERS = [WORKSPACES, CONVERSATIONS, 'judge-runs', 'audits', 'improve'];

/** Copies the folders that a backup holds, from a data folder or back into one. */
export async function copyFolders(from: string, to: string): Promise<LeftOut[]> {
  const leftOut: LeftOut[] = [];
  for (const name of FOLDERS) leftOut.push(...(await copyTree(join(from, name), join(to, name))));
  return leftOut;
}
