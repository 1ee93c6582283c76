import { appendFileSync, renameSync, statSync } from 'node:fs';

export const MAX_LOG_BYTES = 1024 * 1024;

/** Keeps the current file and the one before it. */
export function appendLine(file: string, line: string): void {
  try {
    appendFileSync(file, `${line}\n`, { mode: 0o600 });
    if (statSync(file).size >= MAX_LOG_BYTES) renameSync(file, `${file}.1`);
  } catch {
    // A full disk is when Postgres has most to say, and its last lines still reach Agate's own log.
  }
}
