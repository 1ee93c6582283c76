import type { z } from 'zod';
import type { Log } from '../core/log.js';

/** A schema that only checks. It has no default and no transform. */
export type Schema<T> = z.ZodType<T, T>;

/**
 * Holds a schema to a type in both directions. Without this, a case that is added to the type and not to the schema
 * would compile, be stored, and then be unreadable.
 */
export const schemaOf =
  <T>() =>
  <S extends Schema<T>>(schema: S & ([T] extends [z.output<S>] ? unknown : 'lacks a case of its type')): Schema<T> =>
    schema;

/** Its message names the column and the field, and never quotes what is stored. */
export class UnreadableRecord extends Error {
  override readonly name = 'UnreadableRecord';
}

function parseJson(column: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new UnreadableRecord(`A value of ${column} in the database is not JSON.`);
  }
}

function assertFits<T>(column: string, schema: Schema<T>, value: unknown): asserts value is T {
  const issue = schema.safeParse(value).error?.issues[0];
  if (!issue) return;
  const field = issue.path.length > 0 ? ` at ${issue.path.join('.')}` : '';
  throw new UnreadableRecord(`A value of ${column} in the database is malformed${field}. ${issue.message}.`);
}

/**
 * Makes the parser of a column that holds JSON. It returns the stored value and not zod's copy of it, so that unknown
 * keys and the order of keys survive. Hashes and `--json` output depend on both.
 */
export const jsonColumn =
  <T>(column: string, schema: Schema<T>) =>
  (text: string): T => {
    const value = parseJson(column, text);
    assertFits(column, schema, value);
    return value;
  };

/** The columns by which an operator can find a row. */
type RowKey = Partial<Record<'id' | 'key' | 'sessionId' | 'turnId' | 'seq', string | number | bigint | null>>;

/** Reads a batch of rows. One whose JSON is unreadable is logged and set apart, so that it holds up no other. */
export function readEach<Row extends RowKey, T>(
  log: Log,
  rows: readonly Row[],
  read: (row: Row) => T,
): { values: T[]; unreadable: Row[] } {
  const values: T[] = [];
  const unreadable: Row[] = [];
  for (const row of rows) {
    try {
      values.push(read(row));
    } catch (error) {
      if (!(error instanceof UnreadableRecord)) throw error;
      const { id, key, sessionId, turnId, seq } = row;
      log.error({ row: { id, key, sessionId, turnId, seq } }, `${error.message} Its row is passed over.`);
      unreadable.push(row);
    }
  }
  return { values, unreadable };
}
