import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Line } from '../../../libs/admission/local/line.js';
import { receivedFolder } from '../../../libs/config/folders.js';
import type { StoredFile } from '../../../libs/core/content.js';

/** Writes an answer's files into the data folder, where they can replace nothing of the person's. Gives their paths. */
export async function saveFiles(line: Line, dataDir: string, files: readonly StoredFile[]): Promise<string[]> {
  const paths: string[] = [];
  for (const { id, name } of files) {
    const data = await line.file(id);
    if (!data) continue;
    const folder = receivedFolder(dataDir, id);
    const path = join(folder, basename(name));
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(path, data);
    paths.push(path);
  }
  return paths;
}
