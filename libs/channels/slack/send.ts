import type { WebClient } from '@slack/web-api';
import type { Address } from '../../core/address.js';
import { type Attempt, type MessagePart, type Part, SendError } from '../channel.js';
import { paragraph } from '../markdown/build.js';
import { messagesIn, tsOf } from './api.js';
import { withContent } from './content.js';
import type { Slack } from './context.js';
import { allowing, failUnsent, toSendError } from './failures.js';
import { upload } from './files.js';

/** How far this machine's clock may be ahead of Slack's. */
const CLOCK_SKEW_MS = 300_000;
const POSSIBLE_REPEAT = '(This may be a repeat.)';

const isFileId = (id: string): boolean => id.startsWith('F');

export async function post(web: WebClient, to: Address, part: MessagePart, attemptId?: string): Promise<string> {
  const { ts, message } = await withContent(part, ({ blocks, ...content }) =>
    web.chat.postMessage({
      channel: to.chat,
      thread_ts: to.thread,
      ...content,
      ...(blocks.length > 0 && { blocks }),
      unfurl_links: false,
      unfurl_media: false,
      ...(attemptId && { metadata: { event_type: 'agate_part', event_payload: { id: attemptId } } }),
    }),
  );
  if (!ts) throw new SendError({ kind: 'unknown' }, 'Slack gave the message no id.');
  // Slack does not refuse a reply to a deleted message. It shows it to the whole channel instead.
  if (to.thread && message && !message.thread_ts) {
    await remove(web, to, ts);
    throw new SendError({ kind: 'permanent', threadGone: true }, 'The thread was deleted.');
  }
  return ts;
}

/** The id of what an earlier attempt left in the chat, if it left anything. */
async function findSent(web: WebClient, to: Address, attemptId: string, since: Date): Promise<string | undefined> {
  for await (const message of messagesIn(web, to, { oldest: tsOf(since.getTime() - CLOCK_SKEW_MS) })) {
    if (message.metadata?.event_payload?.id === attemptId) return message.ts;
    if (message.blocks?.some(({ block_id }) => block_id === attemptId)) return message.files?.[0]?.id ?? message.ts;
  }
  return undefined;
}

export async function send(slack: Slack, to: Address, part: Part, attempt: Attempt): Promise<string> {
  const { id, uncertainSince } = attempt;
  let note: string | undefined;
  try {
    const found = uncertainSince && (await findSent(slack.web, to, id, uncertainSince));
    if (found) return found;
  } catch (error) {
    const { failure, message } = toSendError(error);
    if (failure.kind !== 'permanent') failUnsent(error);
    slack.log.warn(to, `An earlier attempt cannot be looked for, so this one is marked as a repeat. ${message}`);
    note = POSSIBLE_REPEAT;
  }
  if (part.kind === 'file') return upload(slack, to, part, id, note);
  const children = note ? [paragraph(note), ...part.doc.children] : part.doc.children;
  return post(slack.web, to, { ...part, doc: { ...part.doc, children } }, id);
}

export async function edit(web: WebClient, { chat }: Address, ts: string, part: MessagePart): Promise<void> {
  // Unlike a post, an edit looks for names to ping unless it is told not to.
  await withContent(part, (content) => web.chat.update({ channel: chat, ts, ...content, parse: 'none' }));
}

export async function remove(web: WebClient, { chat }: Address, id: string): Promise<void> {
  const removal = isFileId(id) ? web.files.delete({ file: id }) : web.chat.delete({ channel: chat, ts: id });
  await removal.catch(allowing('message_not_found', 'file_not_found', 'file_deleted'));
}
