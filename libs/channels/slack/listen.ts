import { messageOf } from '../../core/errors.js';
import { withDeadline } from '../../core/time.js';
import type { Listener } from '../channel.js';
import { isFromOthers } from './authors.js';
import { type CatchUp, createCatchUp, type Reading } from './catch-up.js';
import { onCommand } from './commands.js';
import type { Listening, Slack } from './context.js';
import { identify } from './identity.js';
import { createInOrder } from './in-order.js';
import { isEditForBot, locate, newsOf, toIncoming } from './incoming.js';
import { onInteraction } from './presses.js';
import { type Envelope, holdSocket } from './socket.js';
import { type Event, type GroupChange, type Message, Payload } from './wire.js';

/** Listens on one socket, and catches up behind it, so that nothing falls between the two. */
async function listenOnce(listening: Listening, up: () => void, outer: AbortSignal): Promise<void> {
  const { config, web, timing, log, bot, listener } = listening;
  const life = new AbortController();
  const { signal } = life;
  const end = (): void => life.abort();
  const inOrder = createInOrder();
  let failure: Error | undefined;

  // Slack repeats an event for only five minutes. Ending this life makes the next one look for it in history.
  function fail(error: unknown): void {
    if (!signal.aborted) failure = new Error(`Messages from Slack could not be taken in. ${messageOf(error)}`);
    end();
  }

  async function report(chat: string, message: Message, isEdit = false): Promise<void> {
    const incoming = isFromOthers(message, bot) && (await toIncoming(chat, { message, isEdit }, listening));
    if (incoming) await listener.message(incoming);
  }

  async function reportEdit(chat: string, message: Message): Promise<void> {
    if (isEditForBot(message, bot)) await report(chat, message, true);
  }

  const gap = await listener.gap();
  const readAfresh = (): CatchUp | undefined =>
    gap && createCatchUp(gap, { web, log, backoff: timing.backoff, signal, report, reportEdit });
  let missed = readAfresh();
  let sharedUntil = 0;

  async function catchUp(): Promise<void> {
    await missed?.all();
    missed = undefined;
    if (!signal.aborted) up();
  }

  /** Slack may be slow to give a history, and is then not waited for. What it has given is always stored first. */
  async function waitFor({ fetched, reported }: Reading): Promise<void> {
    const stored = reported.catch(fail);
    await withDeadline({ timeoutMs: timing.holdMs }, () => fetched).then(
      () => stored,
      () => {},
    );
  }

  async function onEvent(event: Event): Promise<void> {
    const news = newsOf(event, bot);
    if (!news) return;
    const { address, place } = locate(event.channel, news.message);
    // What went to another socket is sent here only after a timeout, and so would come after what followed it.
    const history = performance.now() < sharedUntil ? readAfresh() : missed;
    // The top level of a channel starts a conversation, so nothing can have come before it.
    const earlier = place === 'chat' ? undefined : history?.first(address);
    const held = earlier && waitFor(earlier);
    const reading = news.kind === 'said' ? toIncoming(event.channel, news, listening) : undefined;
    await inOrder(address, async () => {
      await held;
      const incoming = await reading;
      if (reading && !incoming) return;
      // After a failure, later messages must not be stored ahead of the one that failed.
      signal.throwIfAborted();
      const stored = incoming
        ? listener.message(incoming)
        : listener.deleted({ account: bot.team, address, id: news.message.ts });
      await stored.catch(fail);
      if (failure) throw failure;
    });
  }

  function onGroupChange({ subteam_id: group, added_users, removed_users }: GroupChange): Promise<void> {
    listening.groups.forget(group);
    return listener.groupChanged(group, [...added_users, ...removed_users]);
  }

  async function handle({ type, body, ack }: Envelope): Promise<void> {
    const { data: payload } = Payload.safeParse({ type, body });
    switch (payload?.type) {
      case 'events_api': {
        const { event } = payload.body;
        await (event.type === 'subteam_members_changed' ? onGroupChange(event) : onEvent(event));
        return ack();
      }
      case 'slash_commands':
        return onCommand(listening, payload.body, ack);
      case 'interactive':
        return onInteraction(listening, payload.body, ack);
      case undefined:
        log.debug({ type }, 'Ignored an envelope of a kind that Agate does not use');
        return ack();
    }
  }

  if (outer.aborted) return;
  outer.addEventListener('abort', end);
  try {
    await holdSocket(
      config,
      { log, timing, signal },
      {
        shared() {
          sharedUntil = performance.now() + timing.sharedMs;
        },
        open: () => catchUp().catch(fail),
        envelope: (envelope) =>
          handle(envelope).catch((error: unknown) =>
            log.warn({ type: envelope.type }, `An envelope was not fully handled. ${messageOf(error)}`),
          ),
      },
    );
  } finally {
    outer.removeEventListener('abort', end);
    end();
  }
  if (failure) throw failure;
}

/** One life of the connection. Slack replaces sockets every few hours, and that is no failure. */
export async function listen(slack: Slack, listener: Listener, up: () => void, signal: AbortSignal): Promise<void> {
  const bot = await withDeadline({ timeoutMs: slack.timing.callMs, signal }, () => identify(slack.web, slack.log));
  while (!signal.aborted) await listenOnce({ ...slack, bot, listener }, up, signal);
}
