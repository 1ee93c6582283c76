import { LRUCache } from 'lru-cache';
import type { WakeQueue } from '../../libs/queue/queue.js';

/** Wakes a session for what a person has sent. */
export type WakeFor = (sessionId: string, personId: string) => Promise<void>;

const WINDOW_MS = 60_000;
const FREE_PER_WINDOW = 5;
const MAX_PEOPLE = 10_000;

/**
 * Past their first few messages in a minute, the more a person sends, the further back it waits. So a flood of new
 * conversations uses only the lanes that nobody else wants.
 */
export function wakeFairly(queue: WakeQueue): WakeFor {
  const sent = new LRUCache<string, number>({ max: MAX_PEOPLE, ttl: WINDOW_MS, noUpdateTTL: true });
  return (sessionId, personId) => {
    const count = (sent.get(personId) ?? 0) + 1;
    sent.set(personId, count);
    return queue.wakeBehind(sessionId, Math.max(0, count - FREE_PER_WINDOW));
  };
}
