import { z } from 'zod';
import type { Person } from '../../core/address.js';
import { newId, sessionIdOf } from '../../core/ids.js';
import { pause } from '../../core/time.js';
import { childIdOf, MAX_CHILDREN } from '../../delegation/children.js';
import { DELEGATE_TASK } from '../../delegation/manifests.js';
import { type TurnRecord, turnsOf } from '../../sessions/records/record.js';
import type { Runtime } from '../../sessions/runtime.js';
import { saveFile } from '../../store/files.js';
import { storeArrival } from '../../store/inbox.js';
import type { InboxKind, TimelineEvent, Upload } from '../../store/records.js';
import { readTimeline } from '../../store/timeline.js';
import { turnIdOf } from '../../turns/opening.js';

const ACCOUNT = 'crucible';
const POLL_EVERY_MS = 25;

/** The messenger whose page size the answers are cut to. Nothing connects to it. */
export const PLATFORM = 'telegram';

export interface Sent {
  text: string;
  /** Without it, the chat's one user. */
  from?: Person;
  uploads?: Upload[];
}

/** A chat between an agent and people whom it has never met, and so has no memories of. */
export interface Conversation {
  chat: string;
  sessionId: string;
  /** Gives the turn once it has ended or waits for a reviewer who will not come, and the outbox is done with it. */
  send(message: Sent, signal: AbortSignal): Promise<TurnRecord>;
  /** Stores a text file, for a message's `uploads`. */
  upload(name: string, text: string): Promise<Upload>;
  /** Ends whatever still runs or waits. */
  stop(): Promise<void>;
  /** All that has happened, or all in one turn. What a sub-agent did follows the call that started it. */
  events(turnId?: string): Promise<TimelineEvent[]>;
}

export interface ConversationOptions {
  dm?: boolean;
  /** Decides whatever waits for a reviewer in the session. It is called again and again while a turn is under way. */
  review?(sessionId: string): Promise<void>;
}

/**
 * Goes by the events, which are read first. A turn that ends while its record is being read has an outcome already,
 * but lacks its last events, and with them its answer.
 */
function isAtRest({ events, deliveries }: TurnRecord, hasReviewer: boolean): boolean {
  const hasEnded = events.some((event) => event.type === 'outcome' && event.outcome.kind !== 'held');
  const isStuck = !hasReviewer && events.some(({ type }) => type === 'review_opened');
  return (hasEnded || isStuck) && deliveries.every(({ state }) => state === 'sent' || state === 'failed');
}

function childrenOf(event: TimelineEvent): string[] {
  if (event.type !== 'tool_call' || event.tool !== DELEGATE_TASK.name) return [];
  const tasks = z.object({ tasks: z.array(z.unknown()) }).safeParse(event.args).data?.tasks ?? [];
  return tasks.slice(0, MAX_CHILDREN).map((_, position) => childIdOf(event.operationId, position));
}

export function openConversation(
  { store, queue, config }: Runtime,
  agent: string,
  { dm = true, review }: ConversationOptions = {},
): Conversation {
  const chat = newId();
  const address = { platform: PLATFORM, chat } as const;
  const sessionId = sessionIdOf(ACCOUNT, address);

  /** Returns the id of the turn that a message begins. */
  async function post(kind: InboxKind, { from = { id: chat, name: 'User' }, ...content }: Sent): Promise<string> {
    const asker = { person: from, address, dm };
    const body = { ...content, asker, sentAt: new Date().toISOString(), trigger: { kind: 'chat' as const, agent } };
    const arrival = { sessionId, source: ACCOUNT, messageId: newId(), kind, body };
    const stored = await storeArrival(store, arrival, config.limits);
    if (stored.result !== 'stored') throw new Error(`The message was refused (${stored.result}).`);
    await queue.wake(sessionId);
    return turnIdOf(sessionId, stored);
  }

  async function eventsOf(session: string, turnId?: string): Promise<TimelineEvent[]> {
    const events: TimelineEvent[] = [];
    const seen = new Set<string>();
    for (const entry of await readTimeline(store, session)) {
      if (turnId !== undefined && entry.turnId !== turnId) continue;
      events.push(entry.event);
      for (const child of childrenOf(entry.event).filter((each) => !seen.has(each))) {
        seen.add(child);
        events.push(...(await eventsOf(child)));
      }
    }
    return events;
  }

  return {
    chat,
    sessionId,
    async send(message, signal) {
      const turnId = await post('message', message);
      for (;;) {
        await pause(POLL_EVERY_MS, signal);
        signal.throwIfAborted();
        await review?.(sessionId);
        const turn = (await turnsOf(store, sessionId)).find(({ id }) => id === turnId);
        if (turn && isAtRest(turn, review !== undefined)) return turn;
      }
    },
    async upload(name, text) {
      // A file belongs to a session, which exists only once its inbox has a row.
      await post('handled', { text: '' });
      return { ...(await saveFile(store, sessionId, name, Buffer.from(text))), mediaType: 'text/plain' };
    },
    stop: async () => void (await post('stop', { text: '' })),
    events: (turnId) => eventsOf(sessionId, turnId),
  };
}
