import { setImmediate, setTimeout as sleep } from 'node:timers/promises';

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

const deadlines = new WeakMap<AbortSignal, number>();

/** How long until a signal from `withDeadline` aborts for lack of time. Any other has no deadline. */
export const timeLeftOn = (signal: AbortSignal | undefined): number =>
  ((signal && deadlines.get(signal)) ?? Number.POSITIVE_INFINITY) - performance.now();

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
  deadlines.set(inner.signal, performance.now() + Math.min(timeoutMs, timeLeftOn(signal)));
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

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
const clocks = new Map<string, Intl.DateTimeFormat>();

/** What the clocks of a zone show, as `2026-12-27 16:05`. */
function clockTime(at: Date, timeZone: string): string {
  // The default zone does without Intl, whose data would add 9 MB to the process.
  if (timeZone === 'UTC') return at.toISOString().slice(0, 16).replace('T', ' ');
  // Swedish writes dates as ISO does.
  const clock =
    clocks.get(timeZone) ?? new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'short', timeZone });
  clocks.set(timeZone, clock);
  return clock.format(at);
}

/** As in `Sunday 2026-12-27 16:05 (Asia/Kathmandu)`. */
export function localDateTime(at: Date, timeZone: string): string {
  const time = clockTime(at, timeZone);
  return `${WEEKDAYS[new Date(time.slice(0, 10)).getUTCDay()]} ${time} (${timeZone})`;
}

const BUSY_MS = 20;

/** Makes a function for long work to await now and then. It lets other work run once this has had its share. */
export function breather(): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < BUSY_MS) return;
    await setImmediate();
    since = performance.now();
  };
}
