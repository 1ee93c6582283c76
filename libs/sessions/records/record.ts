import { sha256 } from '../../core/ids.js';
import { checkpointsAfter, type Delivery, deliveriesOf } from '../../store/browse.js';
import type { Outcome, Spend, TimelineEvent } from '../../store/records.js';
import type { Store } from '../../store/store.js';
import { readTimeline } from '../../store/timeline.js';
import type { Turn } from '../../store/turns.js';
import { listTurns } from '../../store/turns.js';

/** All that is known of one turn. */
export interface TurnRecord extends Partial<Pick<Turn, 'principal' | 'state' | 'delivery'>> {
  id: string;
  /** Both are missing while the turn runs. */
  outcome?: Outcome;
  spent?: Spend;
  events: (TimelineEvent & { at: Date })[];
  deliveries: Delivery[];
}

/** Oldest first. */
export async function turnsOf(store: Store, sessionId: string): Promise<TurnRecord[]> {
  const turns = new Map<string, TurnRecord>();
  for (const { turnId: id, at, event } of await readTimeline(store, sessionId)) {
    const turn = turns.get(id) ?? { id, events: [], deliveries: [] };
    turns.set(id, turn);
    turn.events.push({ at, ...event });
    if (event.type === 'outcome') Object.assign(turn, { outcome: event.outcome, spent: event.spent });
  }
  for (const { id, principal, state, outcome, cost, delivery } of await listTurns(store, [sessionId])) {
    Object.assign(turns.get(id) ?? {}, { principal, state, delivery }, outcome && { outcome, spent: cost });
  }
  for (const delivery of await deliveriesOf(store, [...turns.keys()]))
    turns.get(delivery.turnId)?.deliveries.push(delivery);
  return [...turns.values()];
}

const CHECKPOINTS_PER_READ = 200;

/** Checks every link from the first checkpoint to `head`, across bases too, and names the first that is broken. */
export async function chainProblem(
  store: Store,
  { id, head }: { id: string; head: number },
): Promise<string | undefined> {
  let last = { seq: 0, hash: '' };
  while (last.seq < head) {
    const page = await checkpointsAfter(store, id, last.seq, CHECKPOINTS_PER_READ);
    if (page[0] === undefined) return `checkpoint ${last.seq + 1} is missing`;
    for (const { seq, body, hash } of page) {
      if (seq !== last.seq + 1) return `checkpoint ${last.seq + 1} is missing`;
      if (sha256(body) !== hash) return `checkpoint ${seq} does not match its hash`;
      if (JSON.parse(body).parent !== last.hash) return `checkpoint ${seq} does not follow checkpoint ${last.seq}`;
      last = { seq, hash };
    }
  }
  return undefined;
}
