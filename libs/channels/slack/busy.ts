import { WebAPIHTTPError, type WebClient } from '@slack/web-api';
import type { Address } from '../../core/address.js';
import type { Channel } from '../channel.js';
import { allowing, toSendError } from './failures.js';
import { conversationKey, createInOrder } from './in-order.js';

const REACTION = 'eyes';

/** For `.catch`: a sign that Slack will never allow, or has no method for, is not up and needs no taking down. */
function unlessRefused(error: unknown): void {
  const isUnknownMethod = error instanceof WebAPIHTTPError && error.statusCode === 404;
  if (!isUnknownMethod && toSendError(error).failure.kind !== 'permanent') throw error;
}

/**
 * Shows the agent status in a thread. Outside threads, and where Slack refuses the status, it reacts to the message.
 * Both stay until they are taken down, so a repeated call is answered from memory.
 */
export function createBusy(web: WebClient): Channel['showBusy'] {
  const statuses = new Set<string>();
  const reactions = new Set<string>();
  const inOrder = createInOrder();
  let notBefore = 0;

  const setStatus = ({ chat, thread }: Address, status: 'processing' | 'active'): Promise<unknown> =>
    web.agents.sessions.setStatus({ channel_id: chat, thread_ts: thread, status });

  async function show(at: Address, ts: string, message: string): Promise<void> {
    if (statuses.has(conversationKey(at)) || reactions.has(message) || Date.now() < notBefore) return;
    try {
      if (at.thread && (await setStatus(at, 'processing').catch(unlessRefused))) {
        statuses.add(conversationKey(at));
        return;
      }
      reactions.add(message);
      await web.reactions.add({ channel: at.chat, timestamp: ts, name: REACTION }).catch(allowing('already_reacted'));
    } catch (error) {
      const { failure } = toSendError(error);
      // A permanent failure stays remembered, so that it is reported once and not every few seconds.
      if (failure.kind !== 'permanent') reactions.delete(message);
      if (failure.kind === 'retry') notBefore = Date.now() + (failure.afterMs ?? 0);
      throw error;
    }
  }

  async function hide(at: Address, ts: string, message: string): Promise<void> {
    const hadStatus = statuses.delete(conversationKey(at));
    const hadReaction = reactions.delete(message);
    // After a restart or a lost response, a sign may be up that is not remembered.
    await Promise.all([
      at.thread && setStatus(at, 'active').catch(unlessRefused),
      (hadReaction || !hadStatus) &&
        web.reactions.remove({ channel: at.chat, timestamp: ts, name: REACTION }).catch(unlessRefused),
    ]);
  }

  return (at, ts, busy) => inOrder(at, () => (busy ? show : hide)(at, ts, `${at.chat}/${ts}`));
}
