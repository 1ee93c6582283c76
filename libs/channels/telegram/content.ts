import type { Json } from '../../core/json.js';
import type { Attachment } from '../channel.js';
import { type Entity, nameOf, type Post } from './update.js';

/** The fields in which a message carries one file, and what to call a file that has no name. */
const UNNAMED_FILES = [
  ['document', 'file'],
  ['voice', 'voice.ogg'],
  ['audio', 'audio.mp3'],
  ['video', 'video.mp4'],
  ['video_note', 'video.mp4'],
] as const;

/** The fields of a rich message's nodes that hold what a reader sees, in reading order. */
const RICH_FIELDS = ['summary', 'text', 'expression', 'blocks', 'items', 'cells', 'caption', 'credit'];
const RICH_SEPARATORS: Record<string, string> = { blocks: '\n', items: '\n', cells: '\n' };

export const writtenIn = (post: Post): { text: string; entities: Entity[] } => ({
  text: post.text ?? post.caption ?? '',
  entities: post.entities ?? post.caption_entities ?? [],
});

/** What a message says from an offset on, with the address of each link after its label. */
export function textOf(post: Post, from = 0): string {
  const { text, entities } = writtenIn(post);
  let readable = '';
  let at = from;
  for (const { type, offset, length, url } of entities) {
    const end = offset + length;
    if (type !== 'text_link' || end <= at) continue;
    readable += `${text.slice(at, end)} (${url})`;
    at = end;
  }
  return [describe(post), readable + text.slice(at)].filter(Boolean).join('\n');
}

/** Words for what is neither text nor a file. */
function describe({ sticker, venue, location, contact, poll, checklist, dice, story, rich_message }: Post): string {
  const list = (items: { text: string }[]): string => items.map(({ text }) => text).join(' / ');
  const point = location && `${location.latitude}, ${location.longitude}`;
  if (rich_message) return richText(rich_message.blocks, '\n');
  if (sticker) return sticker.emoji ? `[Sticker: ${sticker.emoji}]` : '[Sticker]';
  if (point) return venue ? `[Location: ${venue.title}, ${venue.address} (${point})]` : `[Location: ${point}]`;
  if (contact) return `[Contact: ${nameOf(contact)}, ${contact.phone_number}]`;
  if (poll) return `[Poll: ${poll.question} (${list(poll.options)})]`;
  if (checklist) return `[Checklist: ${checklist.title} (${list(checklist.tasks)})]`;
  if (dice) return `[Dice: ${dice.emoji} ${dice.value}]`;
  return story ? '[A story, which bots cannot open]' : '';
}

function richText(node: Json | undefined, separator = ''): string {
  if (typeof node === 'string') return node;
  if (typeof node !== 'object' || node === null) return '';
  // Within a list that goes down the page, a list is a table's row.
  if (Array.isArray(node)) return node.map((item) => richText(item, separator && ' | ')).join(separator);
  const pieces = RICH_FIELDS.map((field) => richText(node[field], RICH_SEPARATORS[field]));
  const text = pieces.filter(Boolean).join('\n');
  return typeof node.url === 'string' && node.url !== text ? `${text} (${node.url})` : text;
}

export function filesOf(post: Post): Attachment[] {
  const photo = post.photo?.toSorted((a, b) => b.width * b.height - a.width * a.height)[0];
  if (photo) return [{ ref: photo.file_id, name: `photo-${post.message_id}.jpg`, bytes: photo.file_size }];
  return UNNAMED_FILES.flatMap(([field, unnamed]) => {
    const file = post[field];
    if (!file) return [];
    const attachment = { ref: file.file_id, name: file.file_name ?? unnamed, bytes: file.file_size };
    return field === 'voice' ? { ...attachment, voice: true } : attachment;
  });
}
