import type { Gap, Listener } from '../../libs/channels/channel.js';
import { bindingOf } from '../../libs/config/bindings.js';
import { inOrder } from '../../libs/core/loops.js';
import { answerPress } from '../../libs/review/press.js';
import { admit, admitCommand, askerOf, type Door, sessionOf } from '../../libs/sessions/admission/admission.js';
import { advance } from '../../libs/sessions/advance.js';
import { lastHeardAt, recentConversations, recordMove, restoredAt } from '../../libs/store/gateways.js';
import type { Shift } from './shift.js';

/** A connection can be deaf for a while before that is noticed. Reading too much is harmless. */
const GAP_MARGIN_MS = 5 * 60_000;
const LONGEST_GAP_MS = 24 * 3_600_000;
const GAP_CONVERSATIONS = 200;

export function listenerFor(
  shift: Shift,
  moved: Map<string, string>,
  nudge: { toFetch(): void; busy(): void },
): Listener {
  const { config, store, wakeFor, redact, channel, signal } = shift;
  const { platform } = channel;
  const ordered = inOrder();

  // A /stop or a decision is applied here if the session is free, so that neither waits for a place in the queue.
  const applyNow = (sessionId: string): void => void advance(shift, sessionId, signal);

  const door: Door = {
    config,
    store,
    redact,
    telemetry: shift.telemetry,
    moved,
    stored(sessionId, what, personId) {
      if (what === 'control') return applyNow(sessionId);
      nudge.busy();
      if (what === 'to_fetch') nudge.toFetch();
      else void wakeFor(sessionId, personId);
    },
  };

  // A gateway that was paused wakes to find old events in its sockets. They belong to its successor.
  async function ifLive<T>(write: () => Promise<T>): Promise<T> {
    shift.assertLive();
    return write();
  }

  return {
    message: (message) => ordered(sessionOf(door, message), () => ifLive(() => admit(door, message))),
    command: (command) => ifLive(() => admitCommand(door, command)),
    press: (press) => ifLive(() => answerPress({ config, store, decided: applyNow }, press)),
    hears: (origin) => bindingOf(config, askerOf(door, origin)) !== undefined,
    gap: () => gapOf(shift),
    async moved(_account, fromChat, chat) {
      const formerChat = moved.get(fromChat) ?? fromChat;
      await ifLive(() => recordMove(store, { platform, chat, formerChat }));
      moved.set(chat, formerChat);
    },
  };
}

async function gapOf({ config, store, channel: { platform } }: Shift): Promise<Gap | undefined> {
  const heardAt = await lastHeardAt(store, platform);
  if (!heardAt) return undefined;
  const chats = config.bindings.flatMap((each) => (each.platform === platform && each.chat !== 'dm' ? each.chat : []));
  const recent = await recentConversations(store, platform, GAP_CONVERSATIONS);
  const floorMs = (await restoredAt(store, platform))?.getTime() ?? 0;
  return {
    since: new Date(Math.max(heardAt.getTime() - GAP_MARGIN_MS, Date.now() - LONGEST_GAP_MS, floorMs)),
    places: [...[...new Set(chats)].map((chat) => ({ platform, chat })), ...recent],
  };
}
