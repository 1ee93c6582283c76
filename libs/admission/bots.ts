// What becomes of another bot's post. It is never a command, and its sender is told nothing.

import type { Incoming, Listener } from '../channels/channel.js';
import { messengerOf } from '../channels/messengers.js';
import { bindingOf, bindingsAt } from '../config/bindings.js';
import { botSender, principalKeyOf } from '../core/principal.js';
import { type Echo, echoOf } from '../core/trigger.js';
import { alertsAnsweredSince, releaseEchoes } from '../store/echoes.js';
import { engagementOf } from '../store/inbox.js';
import { tally } from '../store/tally.js';
import { accept, overhear } from './accept.js';
import { type AdmissionContext, askerOf, type Envelope, envelopeOf } from './arrival.js';
import { ECHO_WAIT_MS } from './storm.js';

/** A post that comes this soon after Agate has answered its bot may be that bot's answer. */
const EXCHANGE_WINDOW_MS = 3 * 60_000;
const MAX_EXCHANGES = 5;
/** Past this many, no more bots are logged as unlisted. */
const MAX_LOGGED = 1000;

/** Finds the id under which a bot is listed. One that is not is logged once in each bound chat, for its id to be copied. */
export function botListing(context: AdmissionContext): Listener['listedAs'] {
  const logged = new Set<string>();
  return ({ ids, name }, where) => {
    const asker = askerOf(context, { ...where, author: { id: '', name } });
    const bindings = bindingsAt(context.config, asker);
    const listed = bindings.flatMap(({ bots }) => bots).find((id) => ids.includes(id));
    if (listed !== undefined || bindings.length === 0) return listed;
    const { chat } = where.address;
    const key = `${chat} ${ids[0]}`;
    if (logged.size < MAX_LOGGED && !logged.has(key)) {
      logged.add(key);
      const advice = `To have its posts start turns, add ${ids[0]} to this chat's bots.`;
      context.log.info({ chat, bot: name, ids }, `A bot that is not listed has posted. ${advice}`);
    }
    return undefined;
  };
}

/**
 * How many times in a row Agate and a bot have answered each other, if its new post is an answer, and whether that is
 * too often. Nothing marks an answer at the top of a chat, so only time can tell. Alerts that come together do not add
 * up, since each counts from one that has been answered.
 */
async function exchangesBefore(
  { store }: AdmissionContext,
  { asker }: Envelope,
  sentAt: Date,
): Promise<{ exchanges: number; mayBeEcho?: Echo }> {
  const answered = await alertsAnsweredSince(store, asker, new Date(sentAt.getTime() - EXCHANGE_WINDOW_MS));
  const triggers = answered.map(({ trigger }) => trigger);
  const exchanges = Math.max(
    0,
    ...triggers.map((trigger) => 1 + ((trigger.kind === 'chat' && trigger.exchanges) || 0)),
  );
  if (exchanges < MAX_EXCHANGES) return { exchanges };
  return { exchanges, mayBeEcho: triggers.some(echoOf) ? 'of_desk' : 'of_chat' };
}

async function warnOfLoop({ store, log }: AdmissionContext, { asker }: Envelope): Promise<void> {
  const { chat } = asker.address;
  const bot = principalKeyOf(asker);
  if ((await tally(store, `loop ${bot} ${chat}`, ECHO_WAIT_MS)).count > 1) return;
  const why = `It has posted soon after ${MAX_EXCHANGES} answers in a row, as it would in a loop.`;
  log.warn({ chat, bot }, `A bot's posts are being gathered. ${why}`);
}

/** A listed bot's post starts a turn, unless it may be an answer to Agate. It is then context, or waits as an echo. */
export async function admitBotPost(context: AdmissionContext, post: Incoming): Promise<void> {
  const { config, store } = context;
  const { place, address, author } = post;
  const envelope = envelopeOf(context, { ...post, author: botSender(author) });
  if (!bindingOf(config, envelope.asker) || (post.text.trim() === '' && post.files.length === 0)) return;
  if (post.fromBot === 'reply') return overhear(context, envelope, post);

  const hasEarlier = place === 'thread' || post.hasEarlier === true;
  const isEngaged = hasEarlier && (await engagementOf(store, envelope.sessionId)) !== undefined;
  // Where answers get no threads of their own, a topic is a lasting place that takes one alert after another.
  if ((isEngaged || address.ownThread) && messengerOf(address.platform).answersInThreads)
    return overhear(context, envelope, post);

  const { exchanges, mayBeEcho } = await exchangesBefore(context, envelope, post.sentAt);
  if (mayBeEcho) await warnOfLoop(context, envelope);
  // A post that answers nothing shows that this bot has news of its own.
  if (exchanges === 0) await releaseEchoes(store, envelope.asker);
  await accept(context, envelope, post, {
    trigger: { kind: 'chat', exchanges },
    history: hasEarlier && !isEngaged,
    mayBeEcho,
  });
}
