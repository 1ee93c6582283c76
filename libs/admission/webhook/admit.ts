import type { WebhookConfig } from '../../config/config.js';
import { addressKey } from '../../core/address.js';
import { derivedId, newId } from '../../core/ids.js';
import { webhookSender } from '../../core/principal.js';
import { head } from '../../core/text.js';
import type { Runtime } from '../../sessions/runtime.js';
import { waitingIn } from '../../store/alerts.js';
import { followMove } from '../../store/gateways.js';
import { hasArrived } from '../../store/inbox.js';
import { turnIdOf } from '../../turns/opening.js';
import { type Envelope, keep } from '../arrival.js';
import { alertTitle } from '../notices.js';
import { routeAlert } from '../storm.js';
import { withoutSecrets } from '../text.js';
import { type Payload, valueAt } from './payload.js';
import { Refusal } from './refusal.js';

const MAX_PER_MINUTE = 1200;
const MAX_WAITING_MIB = 20;
const SUBJECT_CHARACTERS = 200;
/** People's first messages have rank 0, and so go first. */
const QUEUE_RANK = 1;

export interface Delivery {
  name: string;
  webhook: WebhookConfig;
  payload: Payload;
  /** What its sender will give again if it repeats it. */
  key?: string;
}

async function envelopeOf({ store, redact }: Runtime, { name, webhook, payload, key }: Delivery): Promise<Envelope> {
  const person = webhookSender(name);
  const messageId = key === undefined ? newId() : derivedId(key);
  const value = webhook.thread && valueAt(payload, webhook.thread);
  const sessionId = derivedId(person.id, addressKey(webhook.chat), value ?? newId());
  const subject =
    value && head(withoutSecrets(redact, value.toWellFormed()).replace(/[\s\p{Cc}]+/gu, ' '), SUBJECT_CHARACTERS);
  const address = { ...webhook.chat, ownThread: { sessionId, title: alertTitle(name, subject) } };
  return {
    source: person.id,
    messageId,
    sessionId,
    asker: await followMove(store, { person, address, dm: webhook.dm }),
  };
}

/** Resolves once the delivery is stored, or has been before. Past a limit, it throws a `Refusal`. */
export async function admitDelivery(runtime: Runtime, delivery: Delivery): Promise<void> {
  const { store, queue, redact, telemetry } = runtime;
  const startedAt = Date.now();
  const own = await envelopeOf(runtime, delivery);
  if (delivery.key !== undefined && (await hasArrived(store, own))) return;

  const { envelope, count, minuteEndsAt, gathersUntil } = await routeAlert(runtime, own);
  const { sessionId, asker } = envelope;
  if (count > MAX_PER_MINUTE) {
    const seconds = Math.max(1, Math.ceil((minuteEndsAt.getTime() - Date.now()) / 1000));
    throw new Refusal(429, `This webhook is over its limit of ${MAX_PER_MINUTE} deliveries a minute.`, seconds);
  }
  if ((await waitingIn(store, sessionId)).bytes > MAX_WAITING_MIB * 2 ** 20)
    throw new Refusal(429, `Over ${MAX_WAITING_MIB} MiB of deliveries are waiting in this thread.`, 60);

  const body = { trigger: { kind: 'webhook' }, text: withoutSecrets(redact, delivery.payload.text) } as const;
  const { result, seq } = await keep(runtime, { ...envelope, gathersUntil }, 'message', body);
  if (result === 'repeat') return;
  telemetry.received(asker.address.platform, turnIdOf(sessionId, { seq }), startedAt);
  if (!gathersUntil) void queue.wakeBehind(sessionId, QUEUE_RANK);
}
