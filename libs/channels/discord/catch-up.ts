import { RESTJSONErrorCodes as Code, MessageFlags } from 'discord.js';
import { messageOf } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { backoffMs, pause } from '../../core/time.js';
import { type Gap, SendError } from '../channel.js';
import type { Backoff } from '../connection.js';
import type { Api } from './api.js';
import type { Directory } from './directory.js';
import { hasCode } from './failure.js';
import { PAGE_SIZE, readPage } from './history.js';
import type { Arrival } from './intake.js';
import { compareIds, idBefore, isForum, type Message } from './payloads.js';

const READERS = 4;

export interface CatchUp {
  api: Api;
  directory: Directory;
  log: Log;
  backoff: Backoff;
  signal: AbortSignal;
  store(message: Message): Promise<void>;
  /** Called after each pass, with the channels and threads that must be tried again. */
  onPass(behind: ReadonlySet<string>): void;
}

/** For each channel or thread that may have missed messages, the id after which to read. */
export function cursorsFor(gap: Gap | undefined, waiting: Arrival[], directory: Directory): Map<string, string> {
  const cursors = new Map<string, string>();
  if (gap) {
    const chats = new Set(gap.places.flatMap(({ chat, thread }) => (thread ? [] : [chat])));
    const threads = gap.places.flatMap(({ thread }) => thread ?? []);
    const active = directory.threadsOf(chats).map(({ id }) => id);
    for (const id of [...chats, ...threads, ...active]) cursors.set(id, idBefore(gap.since));
  }
  // The listener may know nothing of these places, as with a first DM that it failed to store.
  for (const { newId, channelId } of waiting) {
    if (newId && !cursors.has(channelId)) cursors.set(channelId, String(BigInt(newId) - 1n));
  }
  return cursors;
}

/** Stores what was missed, oldest first in each place. Rejects only if storing fails or the signal aborts. */
export async function catchUp(cursors: Map<string, string>, needs: CatchUp): Promise<void> {
  const { api, directory, log, backoff, signal } = needs;
  const seen = new Set(cursors.keys());

  async function read(channelId: string, from: string): Promise<void> {
    const channel = await directory.fetch(channelId);
    const lastId = channel.last_message_id;
    if (isForum(channel) || (lastId && compareIds(lastId, from) <= 0)) return;
    let after: string | undefined = from;
    while (after) {
      const messages: Message[] = await readPage(api, channelId, { after });
      for (const message of messages) {
        signal.throwIfAborted();
        await needs.store(message);
        cursors.set(channelId, message.id);
        // Its thread may have been archived since, and then Discord does not list it.
        if (message.flags & MessageFlags.HasThread && !seen.has(message.id)) cursors.set(message.id, message.id);
      }
      after = messages[PAGE_SIZE - 1]?.id;
    }
  }

  /** Returns the wait that Discord asked for, if it did. */
  async function visit(channelId: string, from: string): Promise<number> {
    signal.throwIfAborted();
    try {
      await read(channelId, from);
    } catch (error) {
      if (!(error instanceof SendError)) throw error;
      // A thread that was never opened is no fault.
      const level = hasCode(error, Code.UnknownChannel) ? 'debug' : 'warn';
      log[level]({ chat: channelId }, `Missed messages could not be read. ${messageOf(error)}`);
      if (error.failure.kind === 'retry') return error.failure.afterMs ?? 0;
    }
    cursors.delete(channelId);
    return 0;
  }

  async function visitAll(wanted: (id: string) => boolean): Promise<number> {
    const queue = [...cursors].filter(([id]) => wanted(id)).values();
    async function reader(): Promise<number> {
      let waitMs = 0;
      for (const [id, from] of queue) waitMs = Math.max(waitMs, await visit(id, from));
      return waitMs;
    }
    return Math.max(...(await Promise.all(Array.from({ length: READERS }, reader))));
  }

  // Every channel of a guild is known by now. The rest are threads, whose first message is in a channel, and DMs.
  const channels = new Set([...seen].filter((id) => directory.isTopLevel(id)));
  for (let pass = 1; ; pass++) {
    const askedMs = [await visitAll((id) => channels.has(id)), await visitAll((id) => !channels.has(id))];
    needs.onPass(new Set(cursors.keys()));
    if (cursors.size === 0) return;
    await pause(Math.max(backoffMs(pass, backoff.baseMs, backoff.capMs), ...askedMs), signal);
  }
}
