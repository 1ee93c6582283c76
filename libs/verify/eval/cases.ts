import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { toDotPath } from 'zod/v4/core';
import { nearest } from '../../config/problems.js';
import type { Person } from '../../core/address.js';
import { codeOf, OperatorError } from '../../core/errors.js';
import type { Citation } from '../../core/passage.js';
import type { Redact } from '../../core/secrets.js';
import { clip } from '../../core/text.js';
import type { Observation, Remark } from '../../core/verdict.js';
import { citation } from '../../store/schemas/passages.js';
import type { Case } from '../judge.js';

export type Label = 'pass' | 'fail';

/** One line of a case file. */
export interface CaseLine {
  id: string;
  /** Cases from one source share a cluster, and are resampled together. Without one, a case stands alone. */
  cluster?: string;
  /** The right verdict. */
  label: Label;
  labelledBy?: string;
  /** Why the label is right. No judge sees it. */
  note?: string;
  asker?: Person;
  now?: string;
  request: string;
  candidate: string;
  instructions?: string;
  requirements?: string[];
  earlier?: Remark[];
  observations?: Observation[];
  files?: string[];
  citations?: Citation[];
}

const MAX_FILE_MIB = 256;
const MAX_CASES = 20_000;
const MAX_PROBLEMS_SHOWN = 10;

const name = z.union([z.string().trim().min(1), z.int().transform(String)], 'Write a text or a whole number');
const word = <const Word extends string>(...words: Word[]): z.ZodType<Word> =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(words));
const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  schema.nullish().transform((value) => value ?? undefined);

const caseSchema = z.strictObject({
  id: name,
  cluster: optional(name),
  label: word('pass', 'fail'),
  labelledBy: optional(z.string()),
  note: optional(z.string()),
  asker: optional(z.strictObject({ id: name, name: z.string() })),
  now: optional(z.string()),
  request: z.string(),
  candidate: z.string(),
  instructions: optional(z.string()),
  requirements: optional(z.array(z.string())),
  earlier: optional(z.array(z.strictObject({ from: word('person', 'assistant', 'tool', 'agate'), text: z.string() }))),
  observations: optional(
    z.array(
      z.strictObject({
        tool: z.string(),
        input: z.string().default(''),
        result: z.string(),
        isError: z.boolean().default(false),
      }),
    ),
  ),
  files: optional(z.array(z.string())),
  citations: optional(
    z.array(
      citation.extend({
        key: z.string().default(''),
        source: z.string().default(''),
        titles: z.array(z.string()).default([]),
      }),
    ),
  ),
});

function complaint(issue: z.core.$ZodIssue): string {
  const place = issue.path.length > 0 ? `${toDotPath(issue.path)}: ` : '';
  if (issue.code !== 'unrecognized_keys') return `${place}${issue.message}.`;
  const [key = ''] = issue.keys;
  const meant = place || key.length > 40 ? undefined : nearest(key, Object.keys(caseSchema.shape));
  return `${place}Unknown key ${JSON.stringify(clip(key, 40))}.${meant ? ` Did you mean "${meant}"?` : ''}`;
}

/** A case, or what is wrong with the line. */
function parseLine(line: string): CaseLine | string {
  try {
    const { data, error } = caseSchema.safeParse(JSON.parse(line));
    return data ?? error.issues.slice(0, 3).map(complaint).join(' ');
  } catch {
    return 'This is not JSON. Write each case as one object on one line.';
  }
}

/** Every case of a JSON Lines text. Throws an `OperatorError` that names bad lines by their numbers. */
export function parseCases(text: string, file: string): CaseLine[] {
  const cases: CaseLine[] = [];
  const lineOf = new Map<string, number>();
  const problems: string[] = [];
  for (const [at, line] of text.split(/\r\n?|\n/).entries()) {
    if (line.trim() === '') continue;
    const read = parseLine(line.trim());
    if (typeof read === 'string') problems.push(`line ${at + 1}: ${read}`);
    else if (lineOf.has(read.id)) problems.push(`line ${at + 1}: Its id is also that of line ${lineOf.get(read.id)}.`);
    else {
      lineOf.set(read.id, at + 1);
      cases.push(read);
    }
    if (cases.length > MAX_CASES) throw new OperatorError(`${file} has over ${MAX_CASES} cases. Split it.`);
    if (problems.length > MAX_PROBLEMS_SHOWN) {
      problems[MAX_PROBLEMS_SHOWN] = '… and more.';
      break;
    }
  }
  if (problems.length > 0) throw new OperatorError([`${file} has bad lines:`, ...problems].join('\n  '));
  if (cases.length === 0) throw new OperatorError(`${file} holds no cases.`);
  return cases;
}

/** PowerShell's `>` writes UTF-16, which its byte order mark gives away. */
const decode = (bytes: Buffer): string =>
  new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8', { fatal: true }).decode(bytes);

const UNREADABLE: Record<string, string> = {
  ENOENT: 'does not exist. Correct the path.',
  EISDIR: 'is a folder. Name a file of cases.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not UTF-8 text. Save it again as UTF-8.',
};

export async function readCases(file: string, redact: Redact): Promise<CaseLine[]> {
  const maxBytes = MAX_FILE_MIB * 2 ** 20;
  try {
    const bytes = await buffer(createReadStream(file, { end: maxBytes }));
    if (bytes.length > maxBytes) throw new OperatorError(`${file} is larger than ${MAX_FILE_MIB} MiB. Split it.`);
    return parseCases(redact(decode(bytes)), file);
  } catch (error) {
    const code = codeOf(error);
    if (code === undefined) throw error;
    throw new OperatorError(`${file} ${UNREADABLE[code] ?? `cannot be read (${code}).`}`);
  }
}

/** What a judge is shown of a case, which is nothing that gives its label away. */
export const shownOf = (line: CaseLine): Case => ({
  instructions: line.instructions ?? '',
  requirements: line.requirements ?? [],
  earlier: line.earlier ?? [],
  request: line.request,
  observations: line.observations ?? [],
  images: [],
  candidate: line.candidate,
  files: line.files ?? [],
  attachedImages: [],
  citations: line.citations,
});
