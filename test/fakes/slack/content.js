// What Slack accepts as a message's content, and what a user then sees of it.
import { checkBlocks, walk } from './blocks.js';
import { fail } from './protocol.js';

const ENTITIES = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const PING = /<(?:@\w+|!(?:channel|here|everyone|subteam\^\w+))(?:\|[^<>]*)?>/g;

/** As Slack stores what a user typed. Mentions and links that are already in its `<…>` form are kept. */
export const escapeText = (text) =>
  text.replace(/<(?:[@#!]|https?:|mailto:)[^<>]*>|[&<>]/g, (match) => ENTITIES[match] ?? match);
const unescapeText = (text = '') => text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');

/** A call's content as message fields. */
export function contentOf({ text = '', blocks, metadata }) {
  const content = { text: text.slice(0, 40_000), blocks: checkBlocks(blocks) };
  if (!content.text && !content.blocks) fail('no_text');
  // Slack drops bad metadata with only a warning.
  return /^\w+$/.test(metadata?.event_type ?? '') && metadata.event_payload ? { ...content, metadata } : content;
}

export function textOf(node) {
  if (typeof node === 'string') return node;
  if (!node || node.type === 'button') return '';
  if (Array.isArray(node)) return node.map(textOf).filter(Boolean).join('\n');
  if (node.type === 'mrkdwn' || node.type === 'plain_text') return unescapeText(node.text);
  if (/^rich_text_(section|quote|preformatted)$/.test(node.type)) return node.elements.map(textOf).join('');
  if (node.type === 'link') return node.text ?? node.url;
  return textOf([node.label, node.text, node.elements, node.rows, node.hint]);
}

/** With blocks, `text` shows only in notifications. */
export const visibleText = ({ text, blocks }) => (blocks ? textOf(blocks) : unescapeText(text));

export const buttonsOf = ({ blocks = [] }) =>
  blocks.flatMap((block) =>
    [...walk(block)]
      .filter(({ type }) => type === 'button')
      .map((raw) => ({ label: raw.text.text, id: raw.action_id, value: raw.value, blockId: block.block_id, raw })),
  );

/** Rich text and plain text are literal. Everywhere else Slack acts on a `<…>` sequence. */
export function pingsOf({ text, blocks }) {
  const nodes = [...walk(blocks)];
  const live = [text, ...nodes.filter(({ type }) => type === 'mrkdwn' || type === 'markdown').map((node) => node.text)];
  return [...(live.join('\n').match(PING) ?? []), ...nodes.flatMap((node) => node.user_id ?? node.range ?? [])];
}
