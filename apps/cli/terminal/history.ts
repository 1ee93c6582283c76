import { appendFile, readFile } from 'node:fs/promises';
import { historyFile, makeDataFolder } from '../../../libs/config/folders.js';
import { HISTORY_SIZE } from './screen.js';

/** Newest first. */
export async function loadHistory(dataDir: string): Promise<string[]> {
  const text = await readFile(historyFile(dataDir), 'utf8').catch(() => '');
  return text.split(/\r?\n/).filter(Boolean).slice(-HISTORY_SIZE).reverse();
}

/** The editor recalls single lines only. A history that cannot be written is no reason to refuse a message. */
export async function addToHistory(dataDir: string, text: string): Promise<void> {
  if (text.includes('\n')) return;
  await makeDataFolder(dataDir)
    .then(() => appendFile(historyFile(dataDir), `${text}\n`, { mode: 0o600 }))
    .catch(() => {});
}
