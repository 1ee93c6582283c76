import { type Attachment, asQuoted, type IncomingFile, type Quote } from '../channel.js';
import { describeService, describeStory, textOf } from './content.js';
import { filesOf } from './files.js';
import { authorOf, type Bot, type Message, repliedTo } from './update.js';
import { lines, spelledOut } from './words.js';

/** What a message replies to: one in the same conversation, one from elsewhere, or a story. */
function originalOf(message: Message): (Quote & { files: Attachment[] }) | undefined {
  const { external_reply: external, reply_to_story: story } = message;
  // Of a message from elsewhere, Telegram gives the media, and of its text only the passage in `quote`.
  if (external) {
    const files = filesOf(external, `quoted-by-${message.message_id}`);
    return { author: authorOf(external.origin), text: textOf(external), files };
  }
  if (story) return { author: authorOf(story), text: describeStory(story), files: [] };
  const parent = repliedTo(message);
  if (!parent) return undefined;
  const { from, sender_chat, author_signature } = parent;
  return {
    author: authorOf(parent.forward_origin ?? { sender_user: from, sender_chat, author_signature }),
    text: lines(textOf(parent), describeService(parent)),
    files: filesOf(parent, parent.message_id),
  };
}

/** The passage, the task or the poll's option that a reply singles out. */
function selectionOf(message: Message): string | undefined {
  const { quote, reply_to_checklist_task_id: taskId, reply_to_poll_option_id: optionId } = message;
  const { checklist, poll } = message.external_reply ?? message.reply_to_message ?? {};
  if (taskId !== undefined) return checklist?.tasks.find(({ id }) => id === taskId)?.text;
  if (optionId !== undefined) return poll?.options.find(({ persistent_id }) => persistent_id === optionId)?.text;
  return quote && spelledOut(quote.text, quote.entities);
}

/** A selection comes before the whole message, so that it is kept when a long quote is cut. */
export function quoteOf(message: Message): Quote | undefined {
  const original = originalOf(message);
  if (!original) return undefined;
  const whole = lines(...original.files.map(({ name }) => `[File: ${name}]`), original.text);
  const selection = selectionOf(message);
  const text =
    selection && whole && selection !== whole ? lines(selection, '[Selected from:]', whole) : selection || whole;
  return text ? { author: original.author, text } : undefined;
}

export function quotedFiles(message: Message, bot: Bot): IncomingFile[] {
  // Every item of an album replies to the same message, so only the one with the caption brings its file.
  if (message.media_group_id && !message.caption) return [];
  if (repliedTo(message)?.from?.id === bot.id) return [];
  return originalOf(message)?.files.map(asQuoted) ?? [];
}
