import { admit, admitCommand } from '../../libs/admission/admission.js';
import type { AdmissionContext } from '../../libs/admission/arrival.js';
import { askerOf, isInShadow, sessionOf } from '../../libs/admission/arrival.js';
import { botListing } from '../../libs/admission/bots.js';
import { admitDeletion } from '../../libs/admission/changes.js';
import { BRIEF_CHECK_MS } from '../../libs/admission/groups.js';
import { inOwnThread } from '../../libs/admission/join.js';
import type { Gap, Listener, Press, PressReply } from '../../libs/channels/channel.js';
import { CANNOT_CHECK } from '../../libs/channels/groups.js';
import { bindingOf, isUndecided } from '../../libs/config/bindings.js';
import { inOrder } from '../../libs/core/loops.js';
import { answerPress, NOT_A_REVIEWER, viewerOf } from '../../libs/review/press.js';
import { mayHaveSeat } from '../../libs/review/viewer.js';
import { advance } from '../../libs/sessions/advance.js';
import { lastHeardAt, recentConversations, recordMove, restoredAt } from '../../libs/store/gateways.js';
import type { ActiveGateway } from './active.js';
import type { GroupChecker } from './groups.js';

/** A connection can be deaf for a while before that is noticed. Reading too much is harmless. */
const GAP_MARGIN_MS = 5 * 60_000;
const LONGEST_GAP_MS = 24 * 3_600_000;
const GAP_CONVERSATIONS = 200;

export function listenerFor(
  gateway: ActiveGateway,
  moved: Map<string, string>,
  groups: GroupChecker,
  nudge: { toFetch(): void; busy(): void },
): Listener {
  const { config, store, wakeFor, channel, signal } = gateway;
  const { platform } = channel;
  const ordered = inOrder();

  // A /stop or a decision is applied here if the session is free, so that neither waits for a place in the queue.
  const applyNow = (sessionId: string): void => void advance(gateway, sessionId, signal);

  const admission: AdmissionContext = {
    ...gateway,
    moved,
    checkGroups: groups.check,
    stored(sessionId, what, personId) {
      if (what === 'control') return applyNow(sessionId);
      nudge.busy();
      if (what === 'to_fetch') nudge.toFetch();
      else void wakeFor(sessionId, personId);
    },
  };

  // A gateway that was paused wakes to find old events in its sockets. They belong to its successor.
  async function ifLive<T>(write: () => Promise<T>): Promise<T> {
    gateway.assertLive();
    return write();
  }

  async function takePress(press: Press): Promise<PressReply> {
    await groups.check(press.user.id, BRIEF_CHECK_MS);
    const [action, id = ''] = press.data.split(':');
    const [, handle] =
      gateway.features.flatMap(({ buttons = {} }) => Object.entries(buttons)).find(([name]) => name === action) ?? [];
    const reply = await (handle
      ? handle(gateway, press, id)
      : answerPress({ config, store, decided: applyNow }, press));
    return reply === NOT_A_REVIEWER && mayHaveSeat(config, viewerOf(press)) ? { say: CANNOT_CHECK } : reply;
  }

  return {
    message: (message) =>
      ordered(sessionOf(admission, message), () =>
        ifLive(async () => admit(admission, await inOwnThread(gateway, message))),
      ),
    command: (command) => ifLive(async () => admitCommand(admission, await inOwnThread(gateway, command))),
    deleted: (message) => ifLive(() => admitDeletion(admission, message)),
    press: (press) => ifLive(() => takePress(press)),
    groupChanged: (group, userIds) => ifLive(() => groups.changed(group, userIds)),
    async hears(origin) {
      await groups.check(origin.author.id, BRIEF_CHECK_MS);
      const asker = askerOf(admission, origin);
      if (isUndecided(config, asker)) return 'unknown';
      if (isInShadow(admission, asker)) return 'in_shadow';
      return bindingOf(config, asker) ? 'yes' : 'no';
    },
    listedAs: botListing(admission),
    gap: () => gapOf(gateway),
    async moved(_account, fromChat, chat) {
      const formerChat = moved.get(fromChat) ?? fromChat;
      await ifLive(() => recordMove(store, { platform, chat, formerChat }));
      moved.set(chat, formerChat);
    },
  };
}

async function gapOf({ config, store, channel: { platform } }: ActiveGateway): Promise<Gap | undefined> {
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
