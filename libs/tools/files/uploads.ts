import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { StoredFile } from '../../core/content.js';

export const UPLOADS = 'uploads';

/** Each upload has a folder that is named after the start of its id, which keeps two files of one name apart. */
export const uploadFolder = (id: string): string => id.slice(0, 8);

/** The path under which the model finds an upload. */
export const uploadPath = ({ id, name }: Pick<StoredFile, 'id' | 'name'>): string =>
  `${UPLOADS}/${uploadFolder(id)}/${name}`;

const UPLOAD_FOLDER = /^[0-9a-f]{8}$/;

/** Lists the folders in `uploads` that are named as an upload's would be. It follows no link. */
export async function uploadFoldersIn(uploads: string): Promise<string[]> {
  if (!(await lstat(uploads).catch(() => undefined))?.isDirectory()) return [];
  const entries = await readdir(uploads, { withFileTypes: true }).catch(() => []);
  return entries.filter((entry) => entry.isDirectory() && UPLOAD_FOLDER.test(entry.name)).map(({ name }) => name);
}

/** Folders that appear in a workspace but are kept elsewhere: from the path at which each appears, to its real path. */
export type Overlays = ReadonlyMap<string, string>;

export async function uploadOverlays(root: string, uploads: string | undefined): Promise<Overlays> {
  if (uploads === undefined) return new Map();
  const names = await uploadFoldersIn(uploads);
  return new Map(names.map((name) => [join(root, UPLOADS, name), join(uploads, name)]));
}
