import { setTimeout as sleep } from 'node:timers/promises';

/** Waits, and returns early when the signal aborts. */
export const pause = (ms: number, signal?: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => {});

/** Doubles from `baseMs` up to `capMs`, less up to a quarter at random. The first failure is number 1. */
export const backoffMs = (failures: number, baseMs: number, capMs: number): number =>
  Math.min(capMs, baseMs * 2 ** (failures - 1)) * (1 - Math.random() / 4);

export class TimeoutError extends Error {
  override readonly name = 'TimeoutError';
}

export interface Deadline {
  timeoutMs: number;
  signal?: AbortSignal;
  /** How long aborted work may still take to settle by itself. */
  graceMs?: number;
}

/**
 * Runs `work` with a signal that aborts at the deadline or with the outer signal. It then rejects, with a
 * `TimeoutError` or the outer reason, even if the work ignores its signal.
 */
export async function withDeadline<T>(
  { timeoutMs, signal, graceMs = 0 }: Deadline,
  work: (signal: AbortSignal) => Promise<T> | T,
): Promise<T> {
  signal?.throwIfAborted();
  const inner = new AbortController();
  const forward = (): void => inner.abort(signal?.reason);
  let timer = setTimeout(() => inner.abort(new TimeoutError(`No result within ${timeoutMs} ms`)), timeoutMs);
  const givenUp = new Promise<never>((_, reject) => {
    inner.signal.addEventListener('abort', () => {
      clearTimeout(timer);
      if (graceMs === 0) reject(inner.signal.reason);
      else timer = setTimeout(reject, graceMs, inner.signal.reason);
    });
  });
  signal?.addEventListener('abort', forward);
  try {
    return await Promise.race([givenUp, work(inner.signal)]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', forward);
  }
}

const localFormats = new Map<string, Intl.DateTimeFormat>();

/** As in `Sunday, 27 December 2026 at 16:05 (Asia/Kathmandu)`. */
export function localDateTime(at: Date, timeZone: string): string {
  const format =
    localFormats.get(timeZone) ?? new Intl.DateTimeFormat('en-GB', { dateStyle: 'full', timeStyle: 'short', timeZone });
  localFormats.set(timeZone, format);
  return `${format.format(at)} (${timeZone})`;
}
