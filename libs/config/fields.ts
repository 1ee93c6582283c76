import { z } from 'zod';
import { suggest } from './problems.js';

// The building blocks of the schema. Scalars arrive as text, and a blank as `undefined`.
// `meta` tells agate.schema.json what such a text stands for.
// Each key says what it means with `describe`. That text goes into agate.schema.json and docs/configuration.md.

export function refuse(context: z.RefinementCtx, message: string, path: PropertyKey[] = []): never {
  context.addIssue({ code: 'custom', message, path });
  return z.NEVER;
}

/** Text exactly as typed. `what` completes "Write …". */
export const verbatim = (what: string): z.ZodString =>
  z.string({ error: ({ input }) => `${input === undefined ? 'Missing' : 'Expected one value'}. Write ${what}.` });

export const text = (what: string): z.ZodString => verbatim(what).trim().min(1, `Empty. Write ${what}.`);

/** For a name that is sent as written, where a reference would reach the provider as it stands. */
export const literalText = (what: string): z.ZodString =>
  text(what).refine((typed) => !typed.includes('${'), `\${NAME} is not filled in here. Write ${what}.`);

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The name of an agent or a provider. */
export const ownName = z
  .string()
  .regex(/^[\p{L}\d][\p{L}\p{M}\w.-]*$/u, 'Rename it with letters, digits, _, - and dots.');

/** A key or token from the environment. */
export const credential = z
  .string()
  .regex(/^[!#-&(-~]+$/, 'The value holds a space, a quote or a character outside ASCII. Paste it again, alone.')
  .optional();

export const variableName = (example: string): z.ZodString =>
  text("a variable's name").regex(
    /^[A-Z_][A-Z\d_]*$/,
    `Write a variable's name in capitals, such as ${example}. The key itself goes in .env.`,
  );

/** A fixed set of keys. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape);
  const unknownKey = z.unknown().superRefine((_, context) => {
    context.addIssue({ code: 'custom', params: { keys }, continue: true });
  });
  const error = `Expected keys here (${keys.join(', ')}). Write each as "key: value", with a space after the colon.`;
  return z.preprocess((value) => value ?? {}, z.object(shape, { error }).catchall(unknownKey));
}

/** An issue's message. That of an unknown key needs the key, which only the finished issue's path holds. */
export function messageFor(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_key') return issue.issues.map(messageFor).join(' ');
  if (issue.code !== 'custom' || issue.params?.keys === undefined) return issue.message;
  const key = String(issue.path.at(-1));
  return `Unknown key. ${suggest(key, issue.params.keys)}`;
}

/** Entries under names that the operator chooses. */
export function named<T>(name: z.ZodString, entry: z.ZodType<T>): z.ZodType<Record<string, T>> {
  const error = 'Expected names here. Write each as "name: …", with no dash before it.';
  return z.preprocess((value) => value ?? {}, z.record(name, entry, { error }));
}

export const headers: z.ZodType<Record<string, string>> = named(
  z.string().regex(/^[\w.-]+$/, 'Not a header name. Write Name: value.'),
  verbatim('its value, or "" for none')
    .trim()
    .regex(/^[\t -~\xa0-\xff]*$/, 'A header cannot hold a line break, or a letter outside Latin-1. Remove it.'),
);

/** A single item counts as a list of one. */
export const list = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z.preprocess((value) => (Array.isArray(value) ? value : value === undefined ? [] : [value]), z.array(item));

export const oneOf = <const T extends string>(choices: readonly T[]): z.ZodType<T> =>
  text(`one of: ${choices.join(', ')}`)
    .transform(
      (word, context) =>
        choices.find((choice) => choice === word.toLowerCase()) ??
        refuse(context, `Not a choice here. ${suggest(word, choices)}`),
    )
    .meta({ enum: choices });

export const flag: z.ZodType<boolean> = z.stringbool({ error: 'Write true or false.' }).meta({ type: 'boolean' });

function numeric(what: string, spelling: RegExp, min: number, max: number): z.ZodType<number> {
  const wanted = `${what} from ${min} to ${max}`;
  return text(wanted)
    .transform((digits, context) => {
      if (!spelling.test(digits)) return refuse(context, `Write ${wanted}, in plain digits with no unit or separator.`);
      const value = Number(digits);
      return value >= min && value <= max ? value : refuse(context, `Out of range. Write ${wanted}.`);
    })
    .meta({ type: spelling.test('0.5') ? 'number' : 'integer', minimum: min, maximum: max });
}

/** `2.000` is refused, since it may mean two or two thousand. */
export const whole = (min: number, max: number): z.ZodType<number> =>
  numeric('a whole number', /^[+-]?\d+(\.0)?$/, min, max);

export const dollars = (min: number): z.ZodType<number> =>
  numeric('US dollars, such as 2.50,', /^[+-]?(\d+(\.\d*)?|\.\d+)(e-\d+)?$/i, min, 1_000_000);

export const share: z.ZodType<number> = numeric('a share, such as 0.05,', /^(\d+(\.\d*)?|\.\d+)$/, 0, 1);

export const tolerance: z.ZodType<number> = numeric(
  'a number, such as 0.02,',
  /^(\d+(\.\d*)?|\.\d+)(e-\d+)?$/i,
  0,
  0.1,
);

const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
const DURATION = 'a number and its unit (s, m, h or d), such as 90m, 24h or 2d';

function duration(wanted: string, minMs: number, maxMs: number, range = wanted): z.ZodType<number> {
  return text(wanted).transform((typed, context) => {
    const [, amount, unit = ''] =
      /^(\d+(?:\.\d+)?) ?([smhd]?)$/.exec(typed.replace(/[SHD]$/, (c) => c.toLowerCase())) ?? [];
    const unitMs = UNIT_MS[unit];
    if (unitMs === undefined)
      return refuse(context, `${amount ? 'The unit is missing' : 'Not a duration'}. Write ${wanted}.`);
    const ms = Math.round(Number(amount) * unitMs);
    return ms >= minMs && ms <= maxMs ? ms : refuse(context, `Out of range. Write ${range}.`);
  });
}

export const durationMs: z.ZodType<number> = duration(DURATION, 1000, 365 * DAY_MS, 'a duration from 1s to 365d');

/** At least a day, since `6m` that is meant as months would erase nearly everything. */
export const retentionMs: z.ZodType<number> = duration(
  'days from 1d to 3650d, such as 180d for six months (m is minutes)',
  DAY_MS,
  3650 * DAY_MS,
);

const URL_WANTED = 'a URL that starts with https:// or http://';

export const httpUrl: z.ZodType<string> = text(URL_WANTED).transform((typed, context) => {
  if (!/^https?:\/\/\S+$/i.test(typed) || !URL.canParse(typed)) return refuse(context, `Write ${URL_WANTED}.`);
  const url = new URL(typed);
  if (url.username || url.password) return refuse(context, 'A URL cannot carry a login here. Remove it.');
  return url.href;
});

/** A URL that paths are added to, without a trailing slash. */
export const apiRoot: z.ZodType<string> = httpUrl.transform((url, context) =>
  /[?#]/.test(url)
    ? refuse(context, 'An API root ends with its path. Remove the part from ? or #.')
    : url.replace(/(?<!\/)\/+$/, ''),
);
