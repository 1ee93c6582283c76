import { textPart } from '../core/messages.js';
import { decodeYielding } from '../core/yielding.js';
import { READING_CHARACTERS } from './limits.js';
import { officeKindOf } from './office/kinds.js';
import type { Parser } from './parser/client.js';
import type { Reply, Request } from './parser/protocol.js';
import { type Extent, type Reading, type Section, type Source, UnreadableDocument } from './reading.js';
import { isHtml, isUtf8Text, readLines } from './text.js';

export type ReadOptions = Source & Partial<Extent>;

/** Reads files one after another, with one parser process for all. Each method throws an `UnreadableDocument`. */
export interface Reader {
  read(data: Uint8Array, options: ReadOptions): Promise<Reading>;
  /** All of a file's text, for a search. An image has none. */
  sections(data: Uint8Array, source: Source): Promise<Section[]>;
}

const bufferOf = (data: Uint8Array): Buffer => Buffer.from(data.buffer, data.byteOffset, data.byteLength);

const START_BYTES = 64 * 1024;

/** Whether a file needs no parser: it is UTF-8 that is meant to be read as it stands. */
export async function isPlainText(bytes: Uint8Array, source: Source): Promise<boolean> {
  const data = bufferOf(bytes);
  if (source.encoding || !isUtf8Text(data) || /charset=(?!"?utf-?8)/i.test(source.contentType ?? '')) return false;
  return !isHtml(data.toString('utf8', 0, START_BYTES), source) && !(await officeKindOf(data, source.name));
}

const plainText = async (data: Buffer, source: Source): Promise<string | undefined> =>
  (await isPlainText(data, source)) ? (await decodeYielding(data)).replace(/^\ufeff/, '') : undefined;

const failure = (reply: Reply): Error =>
  'problem' in reply ? new UnreadableDocument(reply.problem) : new Error('The parser answered another question');

/** Lends a reader. Its process starts only if a file needs it, and ends when `use` does. */
export async function withReader<T>(signal: AbortSignal, use: (reader: Reader) => Promise<T>): Promise<T> {
  let parser: Parser | undefined;
  async function ask(request: Request): Promise<Reply> {
    parser ??= (await import('./parser/client.js')).openParser(signal);
    return parser.ask(request);
  }

  const reader: Reader = {
    async read(bytes, { name, contentType, url, encoding, range = {}, maxCharacters = READING_CHARACTERS }) {
      if ((range.to ?? Infinity) < (range.from ?? 1)) throw new UnreadableDocument('`to` cannot come before `from`.');
      const [data, source, extent] = [bufferOf(bytes), { name, contentType, url, encoding }, { range, maxCharacters }];
      const text = await plainText(data, source);
      if (text !== undefined) return { mediaType: 'text/plain', parts: [textPart(await readLines(text, extent))] };
      const reply = await ask({ data, source, extent });
      if ('reading' in reply) return reply.reading;
      throw failure(reply);
    },
    async sections(bytes, source) {
      const data = bufferOf(bytes);
      const text = await plainText(data, source);
      if (text !== undefined) return [{ text }];
      const reply = await ask({ data, source });
      if ('sections' in reply) return reply.sections;
      throw failure(reply);
    },
  };
  try {
    return await use(reader);
  } finally {
    parser?.close();
  }
}

/** Turns a file into text and images for a model. Throws an `UnreadableDocument` that says why, if it cannot. */
export const readDocument = (data: Uint8Array, options: ReadOptions & { signal: AbortSignal }): Promise<Reading> =>
  withReader(options.signal, (reader) => reader.read(data, options));
