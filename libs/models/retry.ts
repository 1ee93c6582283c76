import { messageOf } from '../core/errors.js';
import { explainBlocked } from '../core/network/failures.js';
import type { Redact } from '../core/secrets.js';
import { clip } from '../core/text.js';
import { backoffMs, pause, timeLeftOn } from '../core/time.js';
import { type EachTry, type Metering, ModelError, mayPass } from './model.js';

export interface RetryPolicy {
  /** The first try counts. */
  attempts: number;
  /** The wait after the first failure. It doubles with each further one. */
  baseDelayMs: number;
  /** A provider that asks for a longer wait is not tried again. */
  maxDelayMs: number;
  /** How long a provider may send nothing at all, not even a keep-alive. */
  idleTimeoutMs: number;
  /** A shorter silence that is also the provider's fault, if the call's time is about to run out. */
  lastSilenceMs?: number;
  /** A second silence would take the time that a fallback needs. */
  retriesSilence: boolean;
}

export const DEFAULT_RETRY: RetryPolicy = {
  attempts: 4,
  baseDelayMs: 500,
  maxDelayMs: 30_000,
  idleTimeoutMs: 120_000,
  retriesSilence: true,
};

/** For the calls of a turn, which has a lane to give up. Past one quick retry, it is parked instead. */
export const QUICK_RETRY: Partial<RetryPolicy> = {
  attempts: 2,
  baseDelayMs: 250,
  maxDelayMs: 500,
  lastSilenceMs: 30_000,
  retriesSilence: false,
};

const MAX_MESSAGE_LENGTH = 600;
/** The time that a caller needs to park its turn before the deadline ends it. */
const PARKING_MS = 2000;

/** One try. It must end when its signal aborts, and calls `heard` at each sign of life from the provider. */
export type Attempt<T> = (signal: AbortSignal, heard: () => void, metering: Metering) => Promise<T>;

export interface Retrying extends RetryPolicy {
  /** Heads each error message. */
  name: string;
  /** Some providers quote a key that they refuse. */
  redact: Redact;
}

/** The provider sent nothing for so long that the try was cut off. */
export class Silence extends ModelError {}

/** Fetch and the SDKs each wrap a network error, and only the innermost one says what happened. */
const rootCause = (error: unknown): unknown => (error instanceof Error && error.cause ? rootCause(error.cause) : error);

async function tryOnce<T>(
  attempt: Attempt<T>,
  metering: Metering,
  { idleTimeoutMs, lastSilenceMs = idleTimeoutMs }: RetryPolicy,
  signal: AbortSignal,
): Promise<T> {
  signal.throwIfAborted();
  const inner = new AbortController();
  const abort = (): void => inner.abort();
  let silenceMs = idleTimeoutMs;
  let idle: NodeJS.Timeout | undefined;
  function heard(): void {
    const leftMs = Math.floor(timeLeftOn(signal) - PARKING_MS);
    silenceMs = leftMs >= lastSilenceMs ? Math.min(idleTimeoutMs, leftMs) : idleTimeoutMs;
    clearTimeout(idle);
    idle = setTimeout(abort, silenceMs);
  }
  heard();
  signal.addEventListener('abort', abort);
  try {
    return await attempt(inner.signal, heard, metering);
  } catch (error) {
    signal.throwIfAborted();
    if (inner.signal.aborted) throw new Silence('unreachable', `silent for ${silenceMs} ms`);
    throw error instanceof ModelError
      ? error
      : new ModelError('unreachable', explainBlocked(error) ?? messageOf(rootCause(error)));
  } finally {
    clearTimeout(idle);
    signal.removeEventListener('abort', abort);
  }
}

/** Rejects with a `ModelError`, with the signal's reason, or with what `eachTry` throws. */
export async function withRetries<T>(
  policy: Retrying,
  signal: AbortSignal,
  attempt: Attempt<T>,
  eachTry: EachTry<T> = (run) => run({}),
): Promise<T> {
  for (let tries = 1; ; tries++) {
    signal.throwIfAborted();
    const startedAt = performance.now();
    const outcome = await eachTry((metering) => tryOnce(attempt, metering, policy, signal)).catch((error: unknown) => {
      if (error instanceof ModelError) return error;
      throw error;
    });
    if (!(outcome instanceof ModelError)) return outcome;
    const { kind, message, retryAfterMs } = outcome;
    const waitMs = Math.max(retryAfterMs ?? 0, backoffMs(tries, policy.baseDelayMs, policy.maxDelayMs));
    const isWorthRetrying = outcome instanceof Silence ? policy.retriesSilence : mayPass(outcome);
    // If another try is as slow, the deadline would end it, and hide that the provider is at fault.
    const hasTime = timeLeftOn(signal) > performance.now() - startedAt + waitMs;
    if (!isWorthRetrying || !hasTime || tries >= policy.attempts || waitMs > policy.maxDelayMs) {
      throw new ModelError(kind, `${policy.name}: ${clip(policy.redact(message), MAX_MESSAGE_LENGTH)}`, retryAfterMs);
    }
    await pause(waitMs, signal);
  }
}
