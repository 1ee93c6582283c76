import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { configure } from 'safe-stable-stringify';
import type { z } from 'zod';
import { toDotPath } from 'zod/v4/core';
import { codeOf, messageOf, OperatorError } from '../core/errors.js';
import { sha256 } from '../core/ids.js';
import { clip } from '../core/text.js';

const MAX_BYTES = 64 * 1024 * 1024;
const MAX_DEPTH = 64;
const MAX_SHOWN = 20;

/** JSON with sorted keys, so that equal values are equal text. */
export const canonical = (value: object): string => configure({})(value) ?? '';

export const hashOf = (value: object): string => sha256(canonical(value));

/** Orders by code unit, which is the same on every machine. */
export const inOrder = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

/** Refuses a list in which two items share a `key`. */
export const distinct =
  <Key extends string>(key: Key) =>
  (items: Record<Key, string>[], context: z.RefinementCtx): void => {
    const seen = new Set<string>();
    for (const [at, { [key]: value }] of items.entries()) {
      if (seen.has(value)) context.addIssue({ code: 'custom', path: [at, key], message: `"${value}" is given twice` });
      seen.add(value);
    }
  };

/** A file's text, with LF line ends and no BOM. */
export async function readText(file: string): Promise<string> {
  try {
    const bytes = await buffer(createReadStream(file, { end: MAX_BYTES }));
    if (bytes.length > MAX_BYTES) throw new Error('it is larger than 64 MiB');
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (error) {
    const cause = codeOf(error) === 'ENOENT' ? 'it does not exist' : messageOf(error);
    throw new OperatorError(`${file} cannot be read: ${cause}.`);
  }
}

function linesOf(issue: z.core.$ZodIssue): string[] {
  if (issue.code !== 'unrecognized_keys') return [`${toDotPath(issue.path) || '(top level)'}: ${issue.message}`];
  return issue.keys.map((key) => `${toDotPath([...issue.path, key])}: Unknown key`);
}

/** Checks a value from `place`, and names the key of each mistake. */
export function check<T>(schema: z.ZodType<T>, value: unknown, place: string): T {
  const result = schema.safeParse(value, { error: ({ input }) => (input === undefined ? 'Missing' : undefined) });
  if (result.success) return result.data;
  const lines = result.error.issues.flatMap(linesOf);
  const shown = lines.slice(0, MAX_SHOWN).map((line) => clip(line, 300));
  if (lines.length > MAX_SHOWN) shown.push(`… and ${lines.length - MAX_SHOWN} more.`);
  throw new OperatorError([`${place} is malformed:`, ...shown].join('\n  '));
}

const isDeeperThan = (value: unknown, levels: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((inner) => isDeeperThan(inner, levels - 1)));

function parseJson<T>(schema: z.ZodType<T>, text: string, place: string): T {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new OperatorError(`${place} is not JSON: ${messageOf(error)}`);
  }
  if (isDeeperThan(value, MAX_DEPTH)) throw new OperatorError(`${place} nests deeper than ${MAX_DEPTH} levels.`);
  return check(schema, value, place);
}

export const readJson = async <T>(schema: z.ZodType<T>, file: string): Promise<T> =>
  parseJson(schema, await readText(file), file);

export const readJsonLines = async <T>(schema: z.ZodType<T>, file: string): Promise<T[]> =>
  (await readText(file))
    .split('\n')
    .flatMap((line, at) => (line.trim() === '' ? [] : [parseJson(schema, line, `${file}:${at + 1}`)]));
