import { derivedId } from '../core/ids.js';
import { firstMessageIds } from '../store/exchanges.js';
import { acceptArrival } from '../store/inbox.js';
import type { InboxBody, InboxKind } from '../store/records.js';
import type { Claim } from '../turns/claim.js';
import type { EndedTurn } from '../turns/draft.js';
import type { Services } from '../turns/services.js';

export const MAX_CHILDREN = 8;

export const childIdOf = (operationId: string, position: number): string => derivedId(operationId, 'child', position);

/** Queues a message or a /stop for a sub-agent. Returns false if it is already queued. */
export async function sendToChild(
  { store, config }: Services,
  sessionId: string,
  kind: InboxKind,
  body: Omit<InboxBody, 'sentAt'>,
): Promise<boolean> {
  const arrival = { sessionId, source: 'subagent', messageId: `${sessionId} ${kind}`, kind };
  const sentAt = new Date().toISOString();
  return (await acceptArrival(store, { ...arrival, body: { ...body, sentAt } }, config.limits)) === 'stored';
}

/** Stops the sub-agents of the calls that a turn leaves open. Returns whether any had been started. */
export async function stopChildren(claim: Claim, { opening, cutOff }: EndedTurn): Promise<boolean> {
  const possible = cutOff.flatMap(({ operationId }) =>
    Array.from({ length: MAX_CHILDREN }, (_, position) => childIdOf(operationId, position)),
  );
  if (possible.length === 0) return false;
  const started = [...(await firstMessageIds(claim.store, possible)).keys()];
  const { asker, trigger } = opening;
  for (const id of started) await sendToChild(claim, id, 'stop', { asker, trigger, text: '' });
  await claim.queue.wake(...started);
  return started.length > 0;
}
