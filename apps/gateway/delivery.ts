import { setImmediate } from 'node:timers/promises';
import { type Part, SendError } from '../../libs/channels/channel.js';
import { openByteBudget } from '../../libs/core/byte-budget.js';
import { messageOf } from '../../libs/core/errors.js';
import { inBatches, repeat } from '../../libs/core/loops.js';
import { backoffMs, pause } from '../../libs/core/time.js';
import { signInMessage } from '../../libs/review/console-command.js';
import { correctCard } from '../../libs/review/decided-card.js';
import { loadFile } from '../../libs/store/files.js';
import {
  type Announce,
  type ClaimedPart,
  claimParts,
  recordSends,
  type Send,
  type SendOutcome,
} from '../../libs/store/outbox.js';
import type { OutboxContent } from '../../libs/store/records.js';
import type { ActiveGateway } from './active.js';
import { sendPart } from './own-thread.js';

const POLL_EVERY_MS = 2000;
const MAX_SENDS_AT_ONCE = 64;
/** About a day's worth. They are counted only while the connection is up: otherwise the part is not to blame. */
const MAX_FAILURES = 1000;
/** Each send whose outcome is unknown may have shown a repeat, so those end sooner. */
const MAX_DOUBT = { failures: 50, ms: 3_600_000 };

/** Sends the outbox, one part at a time in each conversation and the conversations side by side. */
export async function deliverOutbox(gateway: ActiveGateway): Promise<void> {
  const { store, signals, lease, log, signal } = gateway;
  const sending = new Map<string, Promise<void>>();
  const files = openByteBudget({ largeMiB: 40 });
  const recordSoon = inBatches((sends: Send[]) => record(gateway, sends));

  const sender = repeat({ name: 'read the outbox', everyMs: POLL_EVERY_MS, log, signal }, async () => {
    const room = MAX_SENDS_AT_ONCE - sending.size;
    for (const part of room > 0 ? await claimParts(store, lease, [...sending.keys()], room, correctCard) : []) {
      sending.set(part.conversationKey, deliver(part));
    }
  });

  async function deliver(part: ClaimedPart): Promise<void> {
    const startedAt = Date.now();
    const { content } = part;
    const make = (): Promise<SendOutcome> => attempt(gateway, part);
    const made = content.kind === 'file' ? files(content.file.bytes, signal, make) : make();
    const outcome = await made.catch((error: unknown) => afterFailure(gateway, part, error));
    gateway.telemetry.delivered(lease.platform, { turnId: part.turnId, state: outcome.state, startedAt });
    const send = { ...outcome, key: part.key };
    // Only these can make a card untrue, so the others are spared the transaction that corrects one.
    if (outcome.state === 'failed' || part.isResent) await record(gateway, [send], correctCard);
    else await recordSoon(send);
    sending.delete(part.conversationKey);
    if (outcome.state === 'pending') setTimeout(sender.poke, outcome.afterMs + 5).unref();
    sender.poke();
  }

  const unsubscribe = signals.on('outbox', lease.platform, sender.poke);
  await sender.done;
  unsubscribe();
  await Promise.all(sending.values());
}

async function attempt(
  gateway: ActiveGateway,
  { key, address, content, uncertainSince, edits }: ClaimedPart,
): Promise<SendOutcome> {
  const part = await partOf(gateway, content);
  // Otherwise a whole batch would be checked before any is written, and a pause in between would send them all late.
  await setImmediate();
  gateway.assertLive();
  const { channel, assertLive } = gateway;
  const send = (): Promise<string> => sendPart(gateway, address, part, { id: key, uncertainSince, assertLive });
  if (!edits || part.kind !== 'message') return { state: 'sent', messageId: await send() };
  // Where the card was never posted, there is nothing to change.
  if (!edits.messageId) return { state: 'sent', messageId: '' };
  try {
    await channel.edit(address, edits.messageId, part);
    return { state: 'sent', messageId: edits.messageId };
  } catch (error) {
    // A card that stayed behind when its chat moved cannot be changed, so its new text is posted where people now read.
    if (!(error instanceof SendError && error.failure.kind === 'permanent' && error.failure.chatMoved)) throw error;
    return { state: 'sent', messageId: await send() };
  }
}

async function partOf({ store }: ActiveGateway, content: OutboxContent): Promise<Part> {
  switch (content.kind) {
    case 'message':
      return content;
    case 'sign_in':
      return { kind: 'message', doc: await signInMessage(store, content) };
    case 'text':
      return { kind: 'file', name: content.name, data: Buffer.from(content.text) };
    case 'file': {
      const data = await loadFile(store, content.sessionId, content.file.id);
      if (!data) throw new SendError({ kind: 'permanent' }, 'The stored file is missing.');
      return { kind: 'file', name: content.file.name, data, replyTo: content.replyTo };
    }
  }
}

function afterFailure({ channel, log, redact }: ActiveGateway, part: ClaimedPart, error: unknown): SendOutcome {
  const failure = error instanceof SendError ? error.failure : { kind: 'retry' as const };
  const namedWaitMs = failure.kind === 'retry' ? failure.afterMs : undefined;
  const counts = error instanceof SendError && namedWaitMs === undefined && channel.health().state === 'up';
  const failures = part.failures + (counts ? 1 : 0);
  const doubtMs = failure.kind === 'unknown' && part.uncertainSince ? Date.now() - part.uncertainSince.getTime() : 0;
  const isLongInDoubt = failures >= MAX_DOUBT.failures && doubtMs >= MAX_DOUBT.ms;
  const fields = { part: part.key, chat: part.conversationKey };

  if (failure.kind === 'permanent' || (counts && (failures >= MAX_FAILURES || isLongInDoubt))) {
    log.error(fields, `A message cannot be delivered. ${messageOf(error)}`);
    return { state: 'failed', problem: redact(messageOf(error)) };
  }
  log.warn(fields, `A message will be sent again. ${messageOf(error)}`);
  const afterMs = namedWaitMs ?? (counts ? backoffMs(failures, 250, 120_000) : POLL_EVERY_MS);
  return { state: 'pending', afterMs, uncertain: failure.kind === 'unknown', failures };
}

/** An outcome that is not recorded may become a repeat, so a database that is restarting is waited for. */
async function record({ store, lease, log, signal }: ActiveGateway, sends: Send[], announce?: Announce): Promise<void> {
  for (let failures = 1; ; failures++) {
    try {
      return await recordSends(store, lease, sends, announce);
    } catch (err) {
      if (signal.aborted) {
        const parts = sends.map(({ key }) => key);
        return log.warn({ err, parts }, 'Sends were not recorded. The next gateway reconciles them.');
      }
      await pause(backoffMs(failures, 100, 1000), signal);
    }
  }
}
