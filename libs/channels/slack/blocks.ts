import { z } from 'zod';
import { escapeText } from './render.js';

// Reads a block as the markup of a message's `text`. No schema here refers to itself, which bounds the depth, and a
// piece of an unforeseen shape reads as nothing.

const each = (item: z.ZodType<string>): z.ZodType<string[]> => z.array(item.catch('')).catch([]);
const lines = (texts: string[]): string => texts.filter(Boolean).join('\n');

const link = (url: string, label?: string): string => escapeText(label && label !== url ? `${label} (${url})` : url);

const inline = z.union([
  z.object({ type: z.literal('mrkdwn'), text: z.string() }).transform(({ text }) => text),
  // Unlike the text of the other elements, this comes with entities.
  z
    .object({ type: z.literal('plain_text'), text: z.string() })
    .transform(({ text }) => text.replace(/[<>]/g, escapeText)),
  z
    .object({ type: z.literal('link'), url: z.string(), text: z.string().optional() })
    .transform(({ url, text }) => link(url, text)),
  z.object({ text: z.string() }).transform(({ text }) => escapeText(text)),
  z.object({ type: z.literal('user'), user_id: z.string() }).transform(({ user_id }) => `<@${user_id}>`),
  z.object({ type: z.literal('channel'), channel_id: z.string() }).transform(({ channel_id }) => `<#${channel_id}>`),
  z.object({ type: z.literal('usergroup'), usergroup_id: z.string() }).transform((group) => `@${group.usergroup_id}`),
  z.object({ type: z.literal('broadcast'), range: z.string() }).transform(({ range }) => `<!${range}>`),
  z.object({ type: z.literal('emoji'), name: z.string() }).transform(({ name }) => `:${name}:`),
  z.object({ type: z.literal('date'), fallback: z.string() }).transform(({ fallback }) => escapeText(fallback)),
  z.object({ value: z.union([z.number(), z.string()]) }).transform(({ value }) => escapeText(String(value))),
]);

const paragraph = z.object({ elements: each(inline) }).transform(({ elements }) => elements.join(''));
const list = z
  .object({ type: z.literal('rich_text_list'), elements: each(paragraph) })
  .transform(({ elements }) => lines(elements.map((item) => `• ${item}`)));
const richText = z
  .object({ type: z.literal('rich_text'), elements: each(z.union([list, paragraph])) })
  .transform(({ elements }) => lines(elements));

const cell = z.union([richText, inline]).transform((text) => text.replaceAll('\n', ' ').replaceAll('|', '\\|').trim());
const row = z.array(cell.catch('')).transform((cells) => `| ${cells.join(' | ')} |`);

const markup = z.union([
  richText,
  z.object({ type: z.literal(['table', 'data_table']), rows: each(row) }).transform(({ rows }) => lines(rows)),
  z
    .object({ type: z.literal(['section', 'header']), text: inline.catch(''), fields: each(inline) })
    .transform(({ text, fields }) => lines([text, ...fields])),
  z
    .object({ type: z.literal('context'), elements: each(inline) })
    .transform(({ elements }) => elements.filter(Boolean).join(' ')),
  z.object({ type: z.literal('markdown'), text: z.string() }).transform(({ text }) => escapeText(text)),
]);

const labels = z.object({ type: z.string().optional(), block_id: z.string().optional() }).catch({});
const block = z.unknown().transform((raw) => ({ ...labels.parse(raw), markup: markup.safeParse(raw).data ?? '' }));

export const Blocks = z.array(block).catch([]);
export type Block = z.infer<typeof block>;
