import { derivedId } from '../core/ids.js';
import { acceptArrival, firstMessageIds } from '../store/inbox.js';
import type { InboxBody, InboxKind } from '../store/records.js';
import { listTurns } from '../store/turns.js';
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

/** Stops the sub-agents that a turn leaves at work when it ends. Returns whether there were any. */
export async function stopChildren(claim: Claim, { opening, progress, cutOff }: EndedTurn): Promise<boolean> {
  // A call that a crash cut off may have started some that no checkpoint names.
  const unrecorded = cutOff.flatMap(({ operationId }) =>
    Array.from({ length: MAX_CHILDREN }, (_, position) => childIdOf(operationId, position)),
  );
  const possible = [...(progress.children?.sessionIds ?? []), ...unrecorded];
  if (possible.length === 0) return false;
  const started = [...(await firstMessageIds(claim.store, possible)).keys()];
  const done = (await listTurns(claim.store, started)).filter(({ state }) => state === 'ended');
  const atWork = started.filter((id) => !done.some(({ sessionId }) => sessionId === id));

  const { asker, trigger } = opening;
  for (const id of atWork) await sendToChild(claim, id, 'stop', { asker, trigger, text: '' });
  await claim.queue.wake(...atWork);
  return atWork.length > 0;
}
