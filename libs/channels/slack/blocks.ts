// Reads a block as the markup of a message's `text`. A piece of an unforeseen shape reads as nothing.

import { z } from 'zod';
import { joined, lines, linked, MAX_DEPTH, MAX_ITEMS, named, tagged } from '../visible-text.js';
import { escapeText } from './render.js';

/** A block, or any object inside one. */
interface Node {
  fields: Record<string, unknown>;
  depth: number;
}

const Fields = z.record(z.string(), z.unknown()).catch({});

/** The fields in which blocks and elements hold what they show, in the order in which Slack shows them. */
const SHOWN_FIELDS = [
  ...['hero_image', 'title', 'rich_text_title', 'subtitle', 'name', 'caption', 'label'],
  ...['text', 'body', 'description', 'details', 'output', 'fields', 'connected_identity', 'connected_context'],
  ...['elements', 'child_blocks', 'rows', 'items', 'block', 'tasks', 'sources', 'element', 'hint'],
  ...['option_groups', 'options', 'accessory', 'actions', 'positive_button', 'negative_button'],
];

/** For text that comes with its entities, and in which `<…>` is no sequence. */
export const withoutSequences = (text: string): string => text.replace(/[<>]/g, escapeText);

/** A time in seconds, as ISO 8601. */
export function timeText(seconds: unknown): string {
  const time = new Date(Number(seconds || Number.NaN) * 1000);
  return Number.isNaN(time.getTime()) ? '' : time.toISOString();
}

const isScalar = (value: unknown): value is string | number => typeof value === 'string' || typeof value === 'number';
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value.slice(0, MAX_ITEMS) : []);
const nodeOf = (value: unknown, depth: number): Node => ({ fields: Fields.parse(value), depth });

/** A field's string as it came. */
const raw = ({ fields }: Node, name: string): string => (isScalar(fields[name]) ? String(fields[name]) : '');
const child = ({ fields, depth }: Node, name: string): Node => nodeOf(fields[name], depth + 1);
const children = ({ fields, depth }: Node, name: string): Node[] =>
  listOf(fields[name]).map((item) => nodeOf(item, depth + 1));

/** A field's markup, whether it holds a string, an object or a list of objects. */
function read(node: Node, name: string): string {
  const value = node.fields[name];
  if (value === undefined) return '';
  if (typeof value === 'string') return escapeText(value);
  return Array.isArray(value) ? lines(...children(node, name).map(markupOf)) : markupOf(child(node, name));
}

const shownBy = (node: Node): string =>
  lines(...SHOWN_FIELDS.map((name) => read(node, name))) || read(node, 'fallback');
const paragraph = (node: Node): string => children(node, 'elements').map(markupOf).join('');
const link = (node: Node): string => linked(read(node, 'text') || read(node, 'label'), read(node, 'url'));
const sequence = (sign: string, id: string): string => (/^\w+$/.test(id) ? `<${sign}${id}>` : '');
const oneLine = (text: string): string => text.replaceAll('\n', ', ');

/** Bold and italics only stress words, whereas these two change what they mean. */
function styledText(node: Node): string {
  const { code, strike } = child(node, 'style').fields;
  const text = code ? `\`${read(node, 'text')}\`` : read(node, 'text');
  return strike ? `~${text}~` : text;
}

function list(node: Node): string {
  const indent = '  '.repeat(Math.min(Math.max(Number(raw(node, 'indent')) || 0, 0), MAX_DEPTH));
  const first = (Number(raw(node, 'offset')) || 0) + 1;
  const marker = (index: number): string => (raw(node, 'style') === 'ordered' ? `${first + index}.` : '•');
  return lines(...children(node, 'elements').map((item, index) => `${indent}${marker(index)} ${markupOf(item)}`));
}

function table(node: Node): string {
  const cellText = (cell: unknown): string =>
    markupOf(nodeOf(cell, node.depth + 1))
      .replaceAll('\n', ' ')
      .replaceAll('|', '\\|')
      .trim();
  const rows = listOf(node.fields.rows).filter(Array.isArray);
  return lines(read(node, 'caption'), ...rows.map((row) => `| ${listOf(row).map(cellText).join(' | ')} |`));
}

function chart(node: Node): string {
  const data = child(node, 'chart');
  const axes = child(data, 'axis_config');
  const points = (of: Node, name: string): string =>
    children(of, name)
      .map((point) => named(read(point, 'label'), escapeText(raw(point, 'value'))))
      .join(', ');
  return lines(
    tagged('chart', read(node, 'title'), read(axes, 'x_label'), read(axes, 'y_label')),
    points(data, 'segments'),
    ...children(data, 'series').map((series) => named(read(series, 'name'), points(series, 'data'))),
  );
}

/** A menu or an input: its prompt, its options, and what is chosen or filled in. */
function control(node: Node): string {
  const ids = (one: string, many: string): string[] => [
    raw(node, one),
    ...listOf(node.fields[many]).filter(isScalar).map(String),
  ];
  const chats = [
    ...ids('initial_channel', 'initial_channels'),
    ...ids('initial_conversation', 'initial_conversations'),
  ];
  const value = joined(', ', [
    ...['option', 'options', 'value', 'date', 'time'].map((name) => oneLine(read(node, `initial_${name}`))),
    timeText(raw(node, 'initial_date_time')),
    ...ids('initial_user', 'initial_users').map((id) => sequence('@', id)),
    ...chats.map((id) => sequence('#', id)),
  ]);
  return joined(' ', [tagged('input', read(node, 'placeholder'), oneLine(shownBy(node))), tagged('value', value)]);
}

function markupOf(node: Node): string {
  if (node.depth > MAX_DEPTH) return '';
  const type = raw(node, 'type');
  if (/_(?:select|input)$|picker$|^(?:checkboxes|radio_buttons|overflow)$/.test(type)) return control(node);
  switch (type) {
    case 'mrkdwn':
      return raw(node, 'text');
    case 'plain_text':
      return withoutSequences(raw(node, 'text'));
    case 'text':
      return styledText(node);
    case 'raw_number':
    case 'color':
      return read(node, 'text') || escapeText(raw(node, 'value'));
    case 'emoji':
      return `:${read(node, 'name')}:`;
    case 'date':
      return read(node, 'fallback') || timeText(raw(node, 'timestamp'));

    case 'user':
    case 'canvas_user_mention':
      return sequence('@', raw(node, 'user_id'));
    case 'channel':
      return sequence('#', raw(node, 'channel_id'));
    case 'broadcast':
      return sequence('!', raw(node, 'range'));
    case 'usergroup':
    case 'team':
      return `@${read(node, `${type}_id`)}`;
    case 'link':
    case 'url':
    case 'attachment_mention':
    case 'work_object_mention':
    case 'workflow_mention':
      return link(node);
    case 'message_mention':
      return link(node) || tagged('message', sequence('#', raw(node, 'channel_id')));
    case 'canvas_message_unfurl':
      return tagged('message', sequence('#', raw(node, 'root_message_channel')));
    case 'canvas':
      return link(node) || tagged('canvas', read(node, 'file_id'));

    case 'rich_text_section':
      return paragraph(node);
    case 'rich_text_quote':
      return paragraph(node).replace(/^/gm, '&gt; ');
    case 'rich_text_preformatted':
      return `\`\`\`\n${paragraph(node)}\n\`\`\``;
    case 'rich_text_list':
      return list(node);
    case 'table':
    case 'data_table':
      return table(node);
    case 'data_visualization':
      return chart(node);
    case 'context':
    case 'actions':
      return joined(' ', children(node, 'elements').map(markupOf));
    case 'alert':
      return named(read(node, 'level').replace('default', ''), shownBy(node));
    case 'task_card':
      return lines(shownBy(node), tagged('status', read(node, 'status')));

    case 'button':
    case 'icon_button':
    case 'workflow_button':
      return tagged('button', link(node));
    case 'image':
      return tagged('image', read(node, 'title'), read(node, 'alt_text'));
    case 'video': {
      const title = linked(read(node, 'title'), read(node, 'title_url'));
      return tagged(
        'video',
        title,
        ...['description', 'author_name', 'provider_name', 'alt_text'].map((name) => read(node, name)),
      );
    }
    case 'file': {
      const file = child(node, 'file');
      return tagged('file', read(file, 'title') || read(file, 'name') || read(node, 'external_id'));
    }
    case 'call':
      return tagged('call', read(child(child(node, 'call'), 'v1'), 'name')) || '[call]';
    default:
      // Sections, cards, containers and the like, and whatever Slack adds next.
      return shownBy(node);
  }
}

export interface Block {
  type: string;
  block_id: string;
  markup: string;
}

function blockOf(value: unknown): Block {
  const node = nodeOf(value, 0);
  return { type: raw(node, 'type'), block_id: raw(node, 'block_id'), markup: markupOf(node) };
}

export const Blocks = z.unknown().transform((value) => listOf(value).map(blockOf));
