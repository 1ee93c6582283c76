// What Telegram accepts as a message's content, and what it makes of it.

export class ApiError extends Error {
  constructor(code, description, parameters) {
    super(description);
    this.code = code;
    this.parameters = parameters;
  }
}

export const badRequest = (why, parameters) => new ApiError(400, `Bad Request: ${why}`, parameters);

const MAX_ENTITIES = 100;
const LIVE_WORD = /(?<![\w/])\/\w+(?:@\w+)?(?![\w/])|(?<![\p{L}\p{N}_])@\w{2,}/gu;
const INERT = ['code', 'pre', 'text_link'];

/** Telegram finds commands and mentions by itself, anywhere but in code or a link. */
export function withFoundEntities(text, given = []) {
  const isInert = (at) =>
    given.some(({ type, offset, length }) => INERT.includes(type) && offset <= at && at < offset + length);
  const found = [...text.matchAll(LIVE_WORD)]
    .filter(({ index }) => !isInert(index))
    .map(({ 0: word, index }) => ({
      type: word[0] === '/' ? 'bot_command' : 'mention',
      offset: index,
      length: word.length,
    }));
  const entities = [...given, ...found].sort((a, b) => a.offset - b.offset);
  return entities.length > 0 ? entities : undefined;
}

function checkEntity(text, { type, offset, length, url }) {
  const end = offset + length;
  if (offset < 0 || end > text.length || !text.slice(offset, end).isWellFormed()) {
    throw badRequest(`can't parse entities: entity at offset ${offset} does not end between characters of the text`);
  }
  if (type === 'text_link' && !/^(https?|tg):/i.test(url)) throw badRequest(`entity URL '${url}' is invalid`);
}

/** The `text` and `entities` of the message that a call writes. Entities past the limit are dropped unannounced. */
export function writtenBy({ text = '', entities = [], parse_mode }) {
  if (parse_mode) throw badRequest('unsupported parse_mode: this stand-in reads entities only');
  if (!text.trim()) throw badRequest('message text is empty');
  if (!text.isWellFormed()) throw badRequest('text must be encoded in UTF-8');
  if ([...text].length > 4096) throw badRequest('message is too long');
  for (const entity of entities) checkEntity(text, entity);
  return { text, entities: withFoundEntities(text, entities.slice(0, MAX_ENTITIES)) };
}

export function checkKeyboard(markup) {
  for (const { callback_data: data } of markup?.inline_keyboard?.flat() ?? []) {
    if (data !== undefined && (!data || Buffer.byteLength(data) > 64)) throw badRequest('BUTTON_DATA_INVALID');
  }
  return markup?.inline_keyboard?.length ? markup : undefined;
}

export const buttonsOf = (message) => message.reply_markup?.inline_keyboard.flat() ?? [];

/** Whom a message notifies. */
export const pingsOf = ({ text, entities = [] }) =>
  entities
    .filter(({ type, url }) => type === 'mention' || type === 'text_mention' || /^tg:\/\/user/i.test(url))
    .map(({ offset, length }) => text.slice(offset, offset + length));
