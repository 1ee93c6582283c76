import { parseDocument } from 'yaml';
import { z } from 'zod';
import { messageOf } from '../../core/errors.js';

const HEADER_CHARACTERS = 16_000;

const field = (key: string): z.ZodString => z.string(`Give it a line "${key}: …" with one value.`).trim();

/** The format's other fields, `allowed-tools` among them, are ignored: a skill grants nothing. */
const headerSchema = z.object(
  {
    name: field('name')
      .normalize()
      .toLowerCase()
      .regex(/^[\p{L}\d][\p{L}\p{M}\d_-]{0,63}$/u, 'Write its name with 1 to 64 letters, digits and hyphens.'),
    description: field('description')
      .overwrite((text) => text.replace(/\s+/g, ' '))
      .min(1, 'Its description is empty. Say what the skill does and when to use it.')
      .max(1024, 'Its description is over 1024 characters. Shorten it.'),
  },
  'Its header needs the lines "name: …" and "description: …".',
);

export interface SkillFile {
  name: string;
  description: string;
  body: string;
}

/** Descriptions are prose, and many published ones hold an unquoted ": " or " #", where YAML would fail or cut them. */
const asProse = (header: string): string => header.replace(/^description:[ \t]+(?=[\p{L}\d])/mu, 'description: >-\n ');

const lowerKeys = (value: unknown): unknown =>
  value instanceof Map ? Object.fromEntries([...value].map(([key, item]) => [String(key).toLowerCase(), item])) : value;

/** Parses a SKILL.md whose line ends are LF. A problem gives the cause and the remedy. */
export function parseSkillFile(text: string): SkillFile | { problem: string } {
  const [whole, header = ''] = /^---[ \t]*\n(.*?)^---[ \t]*$/msy.exec(text.trimStart()) ?? [];
  if (whole === undefined) return { problem: 'It must start with a name and a description between two lines of ---.' };
  if (header.length > HEADER_CHARACTERS) return { problem: 'Its header is over 16,000 characters. Shorten it.' };

  const document = parseDocument(asProse(header), { schema: 'failsafe', prettyErrors: false, logLevel: 'silent' });
  let value: unknown;
  try {
    if (document.errors[0]) throw document.errors[0];
    value = document.toJS({ mapAsMap: true });
  } catch (error) {
    return { problem: `Its header is not valid YAML (${messageOf(error)}). Check indentation and quotes.` };
  }
  const { data, error } = headerSchema.safeParse(lowerKeys(value));
  if (!data) return { problem: error.issues.map(({ message }) => message).join(' ') };
  const lines = text.trimStart().slice(whole.length).trim().split('\n');
  return { ...data, body: lines.map((line) => line.trimEnd()).join('\n') };
}
