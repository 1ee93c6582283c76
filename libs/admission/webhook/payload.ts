import { MIMEType } from 'node:util';
import { stringify as stableStringify } from 'safe-stable-stringify';
import { messageOf } from '../../core/errors.js';
import type { Json } from '../../core/json.js';
import { Refusal } from './refusal.js';

export interface Payload {
  /** What the model is shown. */
  text: string;
  /** What a pointer looks into. Its numbers are text, so that a long id keeps every digit. */
  fields?: Json;
}

const MAX_DEPTH = 64;

/** A string, which may be unterminated, or else what is to be found outside strings. */
const outsideStrings = (pattern: RegExp): RegExp =>
  new RegExp(`("[^"\\\\]*(?:\\\\[^][^"\\\\]*)*"?)|${pattern.source}`, 'g');
const BRACKET = outsideStrings(/[[\]{}]/);
const SPACE = outsideStrings(/\s+/);
const NUMBER = outsideStrings(/-?\d[\d.eE+-]*/);

function checkDepth(json: string): void {
  let depth = 0;
  for (const [token, string] of json.matchAll(BRACKET)) {
    if (string === undefined) depth += token === '[' || token === '{' ? 1 : -1;
    if (depth > MAX_DEPTH) throw new Refusal(400, `The JSON is nested more than ${MAX_DEPTH} levels deep.`);
  }
}

/** Throws a `SyntaxError` for what is not JSON. */
function readJson(json: string): Payload {
  checkDepth(json);
  JSON.parse(json);
  return {
    text: json.replace(SPACE, (_, string = '') => string),
    fields: JSON.parse(json.replace(NUMBER, (number, string) => string ?? `"${number}"`)),
  };
}

/** Senders label JSON as text or as a form, as `curl -d` does. */
function ifJson(text: string): Payload | undefined {
  try {
    return /^\s*[[{]/.test(text) ? readJson(text) : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function readForm(text: string): Payload {
  const form = new URLSearchParams(text);
  const wrapped = form.size === 1 ? ifJson(form.get('payload') ?? '') : undefined;
  return wrapped ?? { text: [...form].map((field) => field.join(': ')).join('\n'), fields: Object.fromEntries(form) };
}

const UTF_16_MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** The decoder drops a byte order mark. Bytes that do not fit the encoding are read as Latin-1, which loses none. */
function decode(body: Uint8Array, charset: string): string {
  const encoding = UTF_16_MARKS[Buffer.from(body.subarray(0, 2)).toString('hex')] ?? charset;
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(body);
  } catch {
    return Buffer.from(body).toString('latin1');
  }
}

function typeOf(headers: Headers): MIMEType {
  try {
    return new MIMEType(headers.get('content-type') ?? '');
  } catch {
    return new MIMEType('text/plain');
  }
}

/** Reads a delivery's body as JSON, as a form or as plain text. */
export function readPayload(body: Uint8Array, headers: Headers): Payload {
  if ((headers.get('content-encoding') ?? 'identity').toLowerCase() !== 'identity')
    throw new Refusal(415, 'The body is compressed. Send it as it is.');
  const { type, subtype, params } = typeOf(headers);
  const text = decode(body, params.get('charset') ?? 'utf-8').trim();
  if (type === 'multipart' || text.includes('\0'))
    throw new Refusal(415, 'Send JSON, plain text or a URL-encoded form.');
  if (text === '') return { text: '[The delivery has no body.]' };

  if (/(^|\+)json$/.test(subtype)) {
    try {
      return readJson(text);
    } catch (error) {
      throw error instanceof SyntaxError ? new Refusal(400, `The body is not JSON. ${messageOf(error)}`) : error;
    }
  }
  const isForm = subtype === 'x-www-form-urlencoded' && /^[^\s=&]+=/.test(text);
  return ifJson(text) ?? (isForm ? readForm(text) : { text });
}

/** The value at a JSON pointer (RFC 6901), as text. Gives nothing if it is missing, null or empty. */
export function valueAt({ fields }: Payload, pointer: string): string | undefined {
  let value = fields;
  for (const step of pointer.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    value = typeof value === 'object' && value !== null ? new Map(Object.entries(value)).get(key) : undefined;
  }
  if (value === undefined || value === null || value === '') return undefined;
  return typeof value === 'string' ? value : stableStringify(value);
}
