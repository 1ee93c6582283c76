export class LeaseLost extends Error {
  override readonly name = 'LeaseLost';
}

export interface SessionLease {
  sessionId: string;
  epoch: number;
}

export interface LeaseTerms {
  ttlMs: number;
  renewEveryMs: number;
}

export interface HeldLease {
  /** Aborts with `LeaseLost` when a renewal is refused, or when none succeeded in time. */
  signal: AbortSignal;
  /** Throws if the lease has run out. A process that was paused learns it here, before its timers have fired. */
  assertLive(): void;
  /** Whether this process has stood still for long enough to miss a renewal. */
  hasStalled(): boolean;
  stop(): void;
}

/**
 * Renews a lease in the background. Its life is counted from when each request was sent (`askedAt`, on the clock of
 * `performance.now`), so the holder gives up before the database would hand the lease to another.
 */
export function holdLease(terms: LeaseTerms, askedAt: number, renew: () => Promise<boolean>): HeldLease {
  const lost = new AbortController();
  let liveUntil = askedAt + terms.ttlMs;
  let expiry = setTimeout(lose, liveUntil - performance.now());
  let stopped = false;
  let tickedAt = performance.now();
  let hadStall = false;

  function noteStall(): void {
    const now = performance.now();
    hadStall ||= !stopped && now - tickedAt > 2 * terms.renewEveryMs;
    tickedAt = now;
  }

  function stop(): void {
    noteStall();
    stopped = true;
    clearInterval(renewals);
    clearTimeout(expiry);
  }

  function lose(): void {
    stop();
    lost.abort(new LeaseLost('The lease ran out, or another process has it'));
  }

  const renewals = setInterval(async () => {
    noteStall();
    const sentAt = performance.now();
    // An unreachable database is not a refusal: the next renewal may still be in time.
    const renewed = await renew().catch(() => undefined);
    if (stopped || renewed === undefined) return;
    if (!renewed) return lose();
    liveUntil = Math.max(liveUntil, sentAt + terms.ttlMs);
    clearTimeout(expiry);
    expiry = setTimeout(lose, liveUntil - performance.now());
  }, terms.renewEveryMs);

  return {
    signal: lost.signal,
    assertLive() {
      if (performance.now() >= liveUntil) lose();
      lost.signal.throwIfAborted();
    },
    hasStalled: () => hadStall,
    stop,
  };
}
