import type { Json, JsonObject } from '../../core/json.js';
import { buttonSchema, type Media, mediaSchema } from './update.js';
import { describeButton, describeMedia, joined, labelled, lines, timeOf } from './words.js';

// A rich message is a tree of some fifty kinds of node. They are read by their fields and not by their kinds, so the
// text of a kind that Telegram adds later is read too.

const isNode = (value: Json | undefined): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
const stringOf = (value: Json | undefined): string | undefined => (typeof value === 'string' ? value : undefined);

/** Every node of a tree, each before those inside it. */
function nodesOf(tree: Json | undefined): JsonObject[] {
  if (isNode(tree)) return [tree, ...Object.values(tree).flatMap(nodesOf)];
  return listOf(tree).flatMap(nodesOf);
}

const mediaOf = (node: JsonObject): Media => mediaSchema.safeParse(node).data ?? {};

export const richMedia = (blocks: Json | undefined): Media[] => nodesOf(blocks).map(mediaOf);

export const richMentions = (blocks: Json | undefined): { label: string; userId?: number }[] =>
  nodesOf(blocks)
    .filter(({ type }) => type === 'mention' || type === 'text_mention')
    .map(({ text, user }) => ({ label: read(text), userId: isNode(user) ? Number(user.id) : undefined }));

/** Blocks, each on lines of its own. */
export const richText = (blocks: Json | undefined): string => lines(...listOf(blocks).map(read));

function read(node: Json | undefined): string {
  if (!isNode(node)) return stringOf(node) ?? listOf(node).map(read).join('');
  const buttons = node.button ? [node.button] : listOf(node.buttons);
  const text = lines(
    read(node.summary),
    read(node.text ?? node.expression ?? node.alternative_text),
    richText(node.blocks),
    richText(node.items),
    ...listOf(node.cells).map((row) => listOf(row).map(read).join(' | ')),
    buttons.filter(isNode).map(readButton).join(' '),
    describeMedia(mediaOf(node)),
    read(node.caption),
    read(node.credit),
  );
  // Run together with what comes before, these would change a number: 10² is not 102.
  if (node.type === 'superscript') return `^(${text})`;
  if (node.type === 'subscript') return `_(${text})`;
  const checkbox = node.has_checkbox === true && (node.is_checked ? '[x]' : '[ ]');
  return joined(' ', stringOf(node.label), checkbox, labelled(text, targetOf(node)));
}

const readButton = (button: JsonObject): string =>
  describeButton(read(button.text), buttonSchema.safeParse(button).data ?? {});

const targetOf = ({ url, email_address, phone_number, unix_time }: JsonObject): string | undefined =>
  typeof unix_time === 'number' ? timeOf(unix_time) : stringOf(url ?? email_address ?? phone_number);
