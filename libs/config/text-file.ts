import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { codeOf } from '../core/errors.js';

export const MAX_FILE_BYTES = 1024 * 1024;

export type TextFile = { text: string } | { problem: string; absent: boolean };

const PROBLEMS: Record<string, string> = {
  ENOENT: 'does not exist. Create it, or correct the path.',
  EISDIR: 'is a folder. Put a file there, or correct the path.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not UTF-8 text. Save it again as UTF-8.',
};

/** A file's text with LF line ends and no BOM, or the rest of a sentence that starts with its name. */
export async function readTextFile(path: string): Promise<TextFile> {
  try {
    const bytes = await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
    if (bytes.length > MAX_FILE_BYTES) return { problem: 'is larger than 1 MiB. Shorten it.', absent: false };
    return { text: new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n') };
  } catch (error) {
    const code = codeOf(error) ?? 'unknown error';
    const problem = PROBLEMS[code] ?? `cannot be read (${code}). Check its path and permissions.`;
    return { problem, absent: code === 'ENOENT' };
  }
}
