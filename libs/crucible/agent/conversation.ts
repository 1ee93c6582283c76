import { z } from 'zod';
import type { Asker } from '../../core/address.js';
import { newId, sessionIdOf } from '../../core/ids.js';
import { pause } from '../../core/time.js';
import { childIdOf, MAX_CHILDREN } from '../../delegation/children.js';
import { DELEGATE_TASK } from '../../delegation/manifests.js';
import { type TurnRecord, turnsOf } from '../../sessions/records/record.js';
import type { Runtime } from '../../sessions/runtime.js';
import { acceptArrival } from '../../store/inbox.js';
import type { InboxKind, TimelineEvent } from '../../store/records.js';
import { readTimeline } from '../../store/timeline.js';

const ACCOUNT = 'crucible';
const POLL_EVERY_MS = 25;

/** The messenger whose page size the answers are cut to. Nothing connects to it. */
export const PLATFORM = 'telegram';

/** A direct chat between an agent and a person whom it has never met, and so has no memories of. */
export interface Conversation {
  sessionId: string;
  /** Gives the turn once it has ended or waits for a reviewer, and the outbox is done with it. */
  send(text: string, signal: AbortSignal): Promise<TurnRecord>;
  /** Ends whatever still runs or waits. */
  stop(): Promise<void>;
  /** All that has happened, in sub-agents too. */
  events(): Promise<TimelineEvent[]>;
}

/**
 * Goes by the events, which are read first. A turn that ends while its record is being read has an outcome already,
 * but lacks its last events, and with them its answer.
 */
function isAtRest({ events, deliveries }: TurnRecord): boolean {
  const hasEnded = events.some(({ type }) => type === 'outcome' || type === 'review_opened');
  return hasEnded && deliveries.every(({ state }) => state === 'sent' || state === 'failed');
}

function childrenOf(event: TimelineEvent): string[] {
  if (event.type !== 'tool_call' || event.tool !== DELEGATE_TASK.name) return [];
  const tasks = z.object({ tasks: z.array(z.unknown()) }).safeParse(event.args).data?.tasks ?? [];
  return tasks.slice(0, MAX_CHILDREN).map((_, position) => childIdOf(event.operationId, position));
}

export function openConversation({ store, queue, config }: Runtime, agent: string): Conversation {
  const id = newId();
  const asker: Asker = { person: { id, name: 'User' }, address: { platform: PLATFORM, chat: id }, dm: true };
  const sessionId = sessionIdOf(ACCOUNT, asker.address);
  let turns = 0;

  async function post(kind: InboxKind, text: string): Promise<void> {
    const body = { asker, text, sentAt: new Date().toISOString(), trigger: { kind: 'chat' as const, agent } };
    await acceptArrival(store, { sessionId, source: ACCOUNT, messageId: newId(), kind, body }, config.limits);
    await queue.wake(sessionId);
  }

  const eventsOf = async (session: string): Promise<TimelineEvent[]> =>
    (await readTimeline(store, session)).map(({ event }) => event);

  return {
    sessionId,
    async send(text, signal) {
      const position = turns++;
      await post('message', text);
      for (;;) {
        await pause(POLL_EVERY_MS, signal);
        signal.throwIfAborted();
        const turn = (await turnsOf(store, sessionId))[position];
        if (turn && isAtRest(turn)) return turn;
      }
    },
    stop: () => post('stop', ''),
    async events() {
      const own = await eventsOf(sessionId);
      const children = await Promise.all([...new Set(own.flatMap(childrenOf))].map(eventsOf));
      return [...own, ...children.flat()];
    },
  };
}
