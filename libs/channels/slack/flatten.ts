// Reads all that a message shows as the markup of its `text`: blocks, attachments and files too.

import { joined, lines, linked, named, tagged } from '../visible-text.js';
import { type Block, timeText, withoutSequences } from './blocks.js';
import type { File, Message, MessageAttachment } from './wire.js';

/** Padded, so that one text includes another only as whole words, whatever their formatting. */
const wordsOf = (markup: string): string => ` ${markup.replace(/[\s*_~`|•]+/g, ' ').trim()} `;

const isRichText = ({ type }: Block): boolean => type === 'rich_text';

/** Whether a text has every word of a block. The two forms differ in their marks, and in how they number a list. */
function covers(text: string, { markup }: Block): boolean {
  const letters = text.replace(/[^\p{L}\p{N}]+/gu, '');
  const words = new Set(markup.replace(/^ *\d+\. /gm, '').match(/[\p{L}\p{N}]+/gu));
  return text !== '' && [...words].every((word) => letters.includes(word));
}

/** A `text` and its blocks as one piece of markup, in which neither repeats the other. */
export function flatten(text = '', blocks: Block[] = [], separator = '\n'): string {
  const join = (pieces: string[]): string => joined(separator, pieces);
  const all = join(blocks.map(({ markup }) => markup));
  const richText = blocks.filter((block) => block.markup && isRichText(block));
  const others = blocks.flatMap((block) => (isRichText(block) ? [] : block.markup));
  // Slack sends what a person types as both text and rich text. A text that says less is only a notification.
  if (richText.length > 0) return richText.every((block) => covers(text, block)) ? join([text, ...others]) : all;
  const said = wordsOf(text);
  if (all && wordsOf(all).includes(said)) return all;
  return join([text, ...others.filter((markup) => !said.includes(wordsOf(markup)))]);
}

/** A file's title and description, where they say more than its name. */
export function captionOf({ name = '', title, alt_txt }: File): string {
  return withoutSequences(
    joined(
      ', ',
      [title, alt_txt].filter((words) => words && !name.startsWith(words)),
    ),
  );
}

/** A file as the chat shows it: its name and caption, and the start of a snippet, an email or a transcript. */
function flattenFile(file: File): string {
  const { id, name = id, filetype, subject, from = [], preview, preview_plain_text, transcription } = file;
  const kind = filetype === 'quip' || filetype === 'canvas' ? 'canvas' : 'file';
  const start = lines(
    ...from.map(({ original }) => original),
    subject === name ? '' : subject,
    transcription?.preview?.content ?? preview_plain_text ?? preview,
  );
  return lines(tagged(kind, withoutSequences(name), captionOf(file)), withoutSequences(start));
}

export const isShared = ({ is_share, is_msg_unfurl }: MessageAttachment): boolean => Boolean(is_share || is_msg_unfurl);

export const isLinkPreview = (attachment: MessageAttachment): boolean =>
  !isShared(attachment) && Boolean(attachment.is_app_unfurl || attachment.from_url || attachment.original_url);

export function flattenAttachment(attachment: MessageAttachment): string {
  const { blocks = [], message_blocks = [], fields = [], actions = [], files = [], attachments = [] } = attachment;
  const { author_name, author_subname, author_link, preview, list, list_record, list_records = [] } = attachment;
  const link = (label?: string, url = ''): string => (label ? linked(label, withoutSequences(url)) : '');
  const original = message_blocks.flatMap(({ message }) => message.blocks ?? []);
  const repeated = new Set(original.map(({ markup }) => markup));
  const records = [list_record?.record, ...list_records];

  const body = lines(
    attachment.pretext,
    attachment.service_name,
    link(joined(' ', [...new Set([author_name, author_subname])]), isShared(attachment) ? '' : author_link),
    link(attachment.title, attachment.title_link),
    flatten(attachment.text, [...original, ...blocks.filter(({ markup }) => !repeated.has(markup))]),
    ...fields.map(({ title, value }) => named(title, value)),
    withoutSequences(lines(preview?.title?.text, preview?.subtitle?.text, list?.title)),
    ...records.map((record) => withoutSequences(joined(', ', record?.fields?.map(({ text }) => text) ?? []))),
    ...attachments.map(flattenAttachment),
    ...files.map(flattenFile),
  );
  return lines(
    body || attachment.fallback,
    ...actions.map(({ text, url, options = [] }) =>
      options.length > 0
        ? tagged('input', text, ...options.map((option) => option.text))
        : tagged('button', link(text, url)),
    ),
    joined(' ', [attachment.footer, timeText(attachment.ts)]),
  );
}

/** All of a message, for quoting it. */
export function flattenMessage({ text, blocks, room, attachments = [], files = [] }: Message): string {
  return lines(
    flatten(text, blocks),
    room && (tagged('huddle', withoutSequences(room.name ?? '')) || '[huddle]'),
    ...attachments.map(flattenAttachment),
    ...files.map(flattenFile),
  );
}
