import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makeDataFolder } from '../../../libs/config/folders.js';
import { HISTORY_SIZE } from './screen.js';

const fileIn = (dataDir: string): string => join(dataDir, 'chat-history');

/** Newest first. */
export async function loadHistory(dataDir: string): Promise<string[]> {
  const text = await readFile(fileIn(dataDir), 'utf8').catch(() => '');
  return text.split(/\r?\n/).filter(Boolean).slice(-HISTORY_SIZE).reverse();
}

/** The editor recalls single lines only. A history that cannot be written is no reason to refuse a message. */
export async function addToHistory(dataDir: string, text: string): Promise<void> {
  if (text.includes('\n')) return;
  await makeDataFolder(dataDir)
    .then(() => appendFile(fileIn(dataDir), `${text}\n`, { mode: 0o600 }))
    .catch(() => {});
}
