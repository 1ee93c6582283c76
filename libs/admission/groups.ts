import type { Incoming } from '../channels/channel.js';
import { CANNOT_CHECK } from '../channels/groups.js';
import { partsFor } from '../channels/parts.js';
import { bindingsAt, isUndecided } from '../config/bindings.js';
import { derivedId } from '../core/ids.js';
import { conductOf } from '../turns/conduct.js';
import { type AdmissionContext, type Envelope, keep } from './arrival.js';

/** Slack and Discord want the reply to a press or a command within three seconds. */
export const BRIEF_CHECK_MS = 1500;
/** Without an answer, the sender could not be heard at all. */
const PATIENT_CHECK_MS = 10_000;

/** Brings the sender's groups up to date. Nobody is looked up for talk that the bot would pass over anyway. */
export async function checkSender(context: AdmissionContext, { asker }: Envelope, message: Incoming): Promise<void> {
  const bindings = bindingsAt(context.config, asker);
  const isCommand = /^\s*[!/]/.test(message.text);
  const mayBeForBot = message.addressed || message.place === 'thread' || message.hasEarlier === true;
  if (asker.dm || isCommand || bindings.some(({ respond }) => mayBeForBot || respond !== 'mention'))
    await context.checkGroups(asker.person.id, isUndecided(context.config, asker) ? PATIENT_CHECK_MS : BRIEF_CHECK_MS);
}

/** Tells a sender whose binding is undecided to try again: at most once a minute in a conversation, and not in shadow. */
export async function turnAway(context: AdmissionContext, envelope: Envelope): Promise<void> {
  const { asker, sessionId } = envelope;
  const { isQuiet } = conductOf(context.config, { asker, trigger: { kind: 'chat' } });
  const seed = derivedId(sessionId, asker.person.id, 'undecided', Math.floor(Date.now() / 60_000));
  await keep(context, envelope, 'handled', {}, isQuiet ? [] : partsFor(asker.address, CANNOT_CHECK, seed));
}
