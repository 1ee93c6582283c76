const MAX_WAITING = 10_000;

/** A new message, an edit or a deletion. */
export interface Arrival {
  /** The id of a new message, which history may give as well. */
  newId?: string;
  channelId: string;
  /** Arrivals that share it are stored one after another. */
  conversation: string;
  /** Resolves once the listener has stored it. */
  report(): Promise<void>;
}

export interface Outlet {
  onFailure(error: unknown): void;
  /** Closes the outlet. */
  signal: AbortSignal;
}

/**
 * Live arrivals that are not stored yet. Discord takes no acknowledgement and repeats nothing, so they wait here,
 * across connections, while missed messages go first or the listener is failing.
 */
export interface Intake {
  /** False when too many are waiting already. */
  add(arrival: Arrival): boolean;
  waiting(): Arrival[];
  find(newId: string): Arrival | undefined;
  /** Drops a message that was stored from history. */
  forget(newId: string): void;
  /**
   * Stores what waits and what comes later, except in the channels that are still behind. It may be called again
   * with fewer of those, and resolves when what it found waiting has been stored or has failed.
   */
  release(outlet: Outlet, behind: ReadonlySet<string>): Promise<void>;
}

const keyOf = (arrival: Arrival): string | Arrival => arrival.newId ?? arrival;

export function createIntake(): Intake {
  const waiting = new Map<string | Arrival, Arrival>();
  const tails = new Map<string, Promise<void>>();
  let current: { outlet: Outlet; behind: ReadonlySet<string> } | undefined;

  function forward(arrival: Arrival): void {
    if (!current || current.outlet.signal.aborted || current.behind.has(arrival.channelId)) return;
    const { onFailure, signal } = current.outlet;
    const { conversation } = arrival;
    // A failure stays at the tail, so that nothing behind it is stored out of turn.
    const tail = (tails.get(conversation) ?? Promise.resolve()).then(async () => {
      if (signal.aborted || !waiting.has(keyOf(arrival))) return;
      await arrival.report();
      waiting.delete(keyOf(arrival));
    });
    tails.set(conversation, tail);
    tail.then(() => tails.get(conversation) === tail && tails.delete(conversation), onFailure);
  }

  return {
    add(arrival) {
      if (waiting.size >= MAX_WAITING) return false;
      waiting.set(keyOf(arrival), arrival);
      forward(arrival);
      return true;
    },
    waiting: () => [...waiting.values()],
    find: (id) => waiting.get(id),
    forget: (id) => void waiting.delete(id),
    async release(outlet, behind) {
      if (outlet.signal.aborted) return;
      if (outlet !== current?.outlet) tails.clear();
      current = { outlet, behind };
      for (const arrival of waiting.values()) forward(arrival);
      await Promise.allSettled(tails.values());
    },
  };
}
