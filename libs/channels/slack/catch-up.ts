import type { WebClient } from '@slack/web-api';
import type { Address } from '../../core/address.js';
import type { Log } from '../../core/log.js';
import { backoffMs, pause } from '../../core/time.js';
import { type Gap, SendError } from '../channel.js';
import type { Backoff } from '../connection.js';
import { type Caller, messagesIn, timeOf, tsOf } from './api.js';
import { toSendError } from './failures.js';
import { conversationKey } from './in-order.js';
import { addressOf, isDm, threadOf } from './incoming.js';
import type { Message } from './wire.js';

/** History lists a thread only by its root, so older roots are read too, to see which have new replies. */
const LOOK_BACK_MS = 7 * 86_400_000;
const MAX_OLDER_ROOTS = 1000;
const CHATS_AT_ONCE = 4;

export interface CatchUp {
  /** Reports everything that was missed. Rejects only when a report does. */
  all(): Promise<void>;
  /** Reports what one conversation missed, ahead of the others, so that a live message can follow it. */
  first(conversation: Address): Reading | undefined;
}

export interface Reading {
  /** Settles once Slack has given the history. */
  fetched: Promise<unknown>;
  reported: Promise<Message[]>;
}

interface Needs {
  web: WebClient;
  log: Log;
  backoff: Backoff;
  signal: AbortSignal;
  report(chat: string, message: Message): Promise<void>;
  /** For a message from before the gap that was edited during it. */
  reportEdit(chat: string, message: Message): Promise<void>;
}

/** Waits out rate limits and outages, and rejects only with a permanent failure or when the signal aborts. */
function patientCaller({ log, backoff, signal }: Needs): Caller {
  let notBefore = 0;
  return async (call) => {
    for (let failures = 1; ; failures++) {
      while (notBefore > Date.now() && !signal.aborted) await pause(notBefore - Date.now(), signal);
      signal.throwIfAborted();
      try {
        return await call();
      } catch (error) {
        const { failure, message } = toSendError(error);
        if (failure.kind === 'permanent') throw new SendError(failure, message);
        log.warn(`Catching up has to wait. ${message}`);
        if (failure.kind === 'retry' && failure.afterMs) notBefore = Date.now() + failure.afterMs;
        else await pause(backoffMs(failures, backoff.baseMs, backoff.capMs), signal);
      }
    }
  };
}

export function createCatchUp({ since, places }: Gap, needs: Needs): CatchUp {
  const { web, log, signal, report, reportEdit } = needs;
  const caller = patientCaller(needs);
  const isNew = (ts: string): boolean => timeOf(ts) >= since;
  const wasEditedSince = ({ edited }: Message): boolean => edited?.ts !== undefined && isNew(edited.ts);
  const mayHaveNewReplies = ({ latest_reply, reply_count = 0 }: Message): boolean =>
    latest_reply ? isNew(latest_reply) : reply_count > 0;
  const reads = new Map<string, Reading>();
  const knownThreads = new Map<string, Set<string>>();
  for (const { chat, thread } of places) {
    const threads = knownThreads.get(chat) ?? new Set();
    knownThreads.set(chat, thread ? threads.add(thread) : threads);
  }

  async function oldestFirst(place: Address): Promise<Message[]> {
    const oldest = tsOf(since.getTime() - (place.thread ? 0 : LOOK_BACK_MS));
    const messages = new Map<string, Message>();
    let older = 0;
    try {
      for await (const message of messagesIn(web, place, { oldest }, caller)) {
        if (!place.thread && !isNew(message.ts) && ++older > MAX_OLDER_ROOTS) break;
        messages.set(message.ts, message);
      }
    } catch (error) {
      if (!(error instanceof SendError)) throw error;
      log.warn(place, `What was missed here cannot be read. ${error.message}`);
    }
    return [...messages.values()].sort((a, b) => Number(a.ts) - Number(b.ts));
  }

  async function reportAll(place: Address, history: Message[]): Promise<Message[]> {
    // A reply that was also sent to the channel is left to its thread, where it has its place in the order.
    const messages = history.filter((message) => place.thread || !threadOf(message));
    for (const message of messages) {
      signal.throwIfAborted();
      // In a channel a root opens its thread's conversation. In a DM it is part of the DM's own.
      const hasThread = place.thread !== undefined || mayHaveNewReplies(message);
      const belongsToThread = threadOf(message) !== undefined || (hasThread && !isDm(place.chat));
      if (belongsToThread !== (place.thread !== undefined)) {
        if (!place.thread) await once(addressOf(place.chat, message.ts)).reported;
      } else if (isNew(message.ts)) await report(place.chat, message);
      else if (wasEditedSince(message)) await reportEdit(place.chat, message);
    }
    return place.thread ? [] : messages;
  }

  function readAndReport(place: Address): Reading {
    const fetched = oldestFirst(place);
    return { fetched, reported: fetched.then((history) => reportAll(place, history)) };
  }

  function once(place: Address): Reading {
    const read = reads.get(conversationKey(place)) ?? readAndReport(place);
    reads.set(conversationKey(place), read);
    return read;
  }

  async function readChat(chat: string, known: Set<string>): Promise<void> {
    // A thread whose root shows no new reply costs no call.
    const threads = new Set(known);
    for (const root of await once(addressOf(chat)).reported) {
      if (mayHaveNewReplies(root)) threads.add(root.ts);
      else threads.delete(root.ts);
    }
    for (const thread of threads) await once(addressOf(chat, thread)).reported;
  }

  return {
    async all() {
      const unread = knownThreads.entries();
      const reader = async (): Promise<void> => {
        for (const [chat, threads] of unread) await readChat(chat, threads);
      };
      await Promise.all(Array.from({ length: CHATS_AT_ONCE }, reader));
    },
    first: (place) => (knownThreads.has(place.chat) || isDm(place.chat) ? once(place) : undefined),
  };
}
