// What Telegram accepts as message content, and the text a user then sees.

export class ApiError extends Error {
  constructor(code, description, parameters) {
    super(description);
    this.code = code;
    this.parameters = parameters;
  }
}

export const badRequest = (why) => new ApiError(400, `Bad Request: ${why}`);

const TAGS = new Set(
  'b strong i em u ins s strike del span tg-spoiler a tg-emoji tg-time code pre blockquote'.split(' '),
);
const ENTITIES = { lt: '<', gt: '>', amp: '&', quot: '"' };

function decodeEntities(text) {
  return text.replace(/&(?:(lt|gt|amp|quot)|#(\d+)|#x([\da-fA-F]+));/g, (whole, name, decimal, hex) => {
    if (name) return ENTITIES[name];
    const code = decimal ? Number(decimal) : parseInt(hex, 16);
    return code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });
}

/** Plain text of a parse_mode=HTML message. Throws on unsupported or unbalanced tags. */
export function parseHtml(html) {
  const fail = (why) => badRequest(`can't parse entities: ${why}`);
  const open = [];
  const text = html.replace(
    /<(\/?)([^\s>]*)((?:"[^"]*"|'[^']*'|[^>"'])*)(>?)/g,
    (_, slash, tag, attributes, end, index) => {
      const name = tag.toLowerCase();
      const where = () => `at byte offset ${Buffer.byteLength(html.slice(0, index))}`;
      if (!slash && !TAGS.has(name)) throw fail(`Unsupported start tag "${name}" ${where()}`);
      if (!end) throw fail(`Unclosed ${slash ? 'end' : 'start'} tag ${where()}`);
      if (slash) {
        const expected = open.pop();
        if (!expected) throw fail(`Unexpected end tag ${where()}`);
        if (name && name !== expected) {
          throw fail(`Unmatched end tag ${where()}, expected "</${expected}>", found "</${name}>"`);
        }
      } else {
        if (name === 'span' && !/class\s*=\s*["']?tg-spoiler/.test(attributes)) {
          throw fail(`Tag "span" must have class "tg-spoiler" ${where()}`);
        }
        open.push(name);
      }
      return '';
    },
  );
  if (open.length > 0) throw fail(`Can't find end tag corresponding to start tag "${open.at(-1)}"`);
  return decodeEntities(text);
}

/** Only HTML is parsed: the Markdown modes pass through unchecked. */
export function plainText(text, parseMode) {
  const source = String(text ?? '');
  return parseMode?.toLowerCase() === 'html' ? parseHtml(source) : source;
}

function blockText(node) {
  if (typeof node === 'string') return node;
  if (node === null || typeof node !== 'object') return '';
  if (Array.isArray(node)) return node.map(blockText).join('');
  return ['summary', 'text', 'blocks', 'items', 'cells', 'caption'].map((key) => blockText(node[key])).join('');
}

/** Rich messages are checked for length only, not for markup. */
function richText({ markdown, html, blocks = [] }) {
  if (markdown !== undefined) return markdown;
  if (html !== undefined) return decodeEntities(html.replace(/<[^>]*>/g, ''));
  return blocks.map(blockText).join('\n');
}

/** Visible text of a call's `text` or `rich_message`. */
export function messageText(params, { allowEmpty = false } = {}) {
  const rich = params.rich_message;
  const text = (rich ? richText(rich) : plainText(params.text, params.parse_mode)).trim();
  if (!text && !allowEmpty) throw badRequest('message text is empty');
  if ([...text].length > (rich ? 32_768 : 4096)) throw badRequest('message is too long');
  return text;
}

export function checkKeyboard(markup) {
  for (const { callback_data: data } of markup?.inline_keyboard?.flat() ?? []) {
    if (data !== undefined && (!data || Buffer.byteLength(data) > 64)) throw badRequest('BUTTON_DATA_INVALID');
  }
  return markup?.inline_keyboard?.length ? markup : undefined;
}
