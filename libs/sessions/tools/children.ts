import { z } from 'zod';
import type { BatchCall } from '../../agent/batch.js';
import type { Opening } from '../../agent/state.js';
import { derivedId } from '../../core/ids.js';
import { acceptArrival } from '../../store/inbox.js';
import type { InboxBody, InboxKind } from '../../store/records.js';
import type { Runtime } from '../claim.js';

export const DELEGATE = 'delegate_task';
export const MAX_CHILDREN = 8;

export const childIdOf = (operationId: string, position: number): string => derivedId(operationId, 'child', position);

/** Gives false if the child has had this row before. */
export async function sendToChild(
  { store, config }: Runtime,
  sessionId: string,
  kind: InboxKind,
  body: Omit<InboxBody, 'sentAt'>,
): Promise<boolean> {
  const arrival = { sessionId, account: 'subagent', messageId: `${sessionId} ${kind}`, kind };
  const sentAt = new Date().toISOString();
  return (await acceptArrival(store, { ...arrival, body: { ...body, sentAt } }, config.limits)) === 'stored';
}

/** Stops the sub-agents of the calls that a turn leaves open. */
export async function stopChildren(runtime: Runtime, { asker }: Opening, calls: readonly BatchCall[]): Promise<void> {
  for (const { name, input, operationId } of calls) {
    const tasks = name === DELEGATE ? z.object({ tasks: z.array(z.unknown()) }).safeParse(input).data?.tasks : [];
    const ids = (tasks ?? []).slice(0, MAX_CHILDREN).map((_, position) => childIdOf(operationId, position));
    for (const id of ids) await sendToChild(runtime, id, 'stop', { asker, text: '' });
    if (ids.length > 0) await runtime.queue.wake(...ids);
  }
}
