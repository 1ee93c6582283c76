import type { z } from 'zod';
import type { JsonObject } from '../core/json.js';

// Finds the one JSON object that a model gave as its own answer. Each step is linear in the length of the text.

export interface JsonFormat<Value> {
  /** What the object is called in a `problem`, such as "verdict". */
  noun: string;
  schema: z.ZodType<Value>;
  /** Matches the start of a field that every such object has. */
  field: RegExp;
}

/** `problem` is our own wording, and quotes nothing of the reply. */
export type Reading<Value> = { value: Value } | { problem: string };

/** A longer text counts as repeated if it begins the same, which keeps the search for it linear. */
const COMPARED_CHARACTERS = 256;

/** What follows the `<think>` block that a reply may begin with. A draft in that block is no answer. */
function afterThinking(reply: string): string {
  const tag = /^\s*<(think|thinking)>/.exec(reply)?.[1];
  if (!tag) return reply;
  const end = reply.indexOf(`</${tag}>`);
  return end < 0 ? '' : reply.slice(end + `</${tag}>`.length);
}

/** Undoes JSON's escapes, however many times they were applied. */
const unescaped = (text: string): string =>
  text.replace(/\\+(?:u([\da-fA-F]{4})|([bfnrt]))?/g, (_, code?: string, space?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : space ? ' ' : '',
  );

/** The letters and digits alone, which stay the same when a text is quoted in another layout. */
const lettersOf = (text: string): string =>
  unescaped(text)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '');

function isEscaped(text: string, at: number): boolean {
  let start = at;
  while (text[start - 1] === '\\') start--;
  return (at - start) % 2 === 1;
}

/** From a place among an object's fields, finds its closing brace, or with a step of -1 its opening one. */
function braceOf(text: string, from: number, step: 1 | -1): number | undefined {
  let depth = 0;
  let isInString = false;
  for (let at = from; at >= 0 && at < text.length; at += step) {
    const character = text[at];
    if (character === '"' && !isEscaped(text, at)) isInString = !isInString;
    if (isInString || (character !== '{' && character !== '}')) continue;
    depth += character === '{' ? step : -step;
    if (depth < 0) return at;
  }
  return undefined;
}

/** The object around a place, if it ends the reply or a code fence. One in the midst of a sentence is only spoken of. */
function objectAround(text: string, at: number): string | undefined {
  const [start, end] = [braceOf(text, at, -1), braceOf(text, at + 1, 1)];
  if (start === undefined || end === undefined) return undefined;
  const rest = text.slice(end + 1).trimStart();
  return rest.startsWith('```') || !/[^\s.`*]/.test(rest) ? text.slice(start, end + 1) : undefined;
}

function parsed(json: string | undefined): JsonObject | undefined {
  try {
    return json === undefined ? undefined : JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Whether the model was shown this object: as it is written, or field by field in any order and notation. */
function isRepeated(json: string, value: object, shown: string): boolean {
  const letters = lettersOf(shown);
  const wasShown = (text: string): boolean => letters.includes(lettersOf(text).slice(0, COMPARED_CHARACTERS));
  return wasShown(json) || Object.entries(value).every((field) => wasShown(JSON.stringify(field)));
}

/** Reads a reply that holds exactly one object of the format, which does not merely repeat the text `shown`. */
export function readJson<Value extends object>(
  reply: string,
  { noun, schema, field }: JsonFormat<Value>,
  shown: string,
): Reading<Value> {
  const text = afterThinking(reply);
  const mark = new RegExp(`[{,]\\s*${field.source}`, 'g');
  // Fields are counted rather than objects, since a quotation that breaks out of its string can give a field twice.
  const spelledOut = text.replace(/\\u[\da-f]{4}/gi, unescaped);
  if ((spelledOut.match(mark)?.length ?? 0) > 1) return { problem: `held more than one ${noun}` };

  const at = text.search(mark);
  const json = at < 0 ? undefined : objectAround(text, at);
  const value = schema.safeParse(parsed(json)).data;
  if (json === undefined || !value) return { problem: `was not a ${noun}` };
  return isRepeated(json, value, shown) ? { problem: `only repeated a ${noun} that it was shown` } : { value };
}
