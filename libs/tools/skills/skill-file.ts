import { parseDocument } from 'yaml';
import { z } from 'zod';
import { isMapping } from '../../config/fields.js';
import { head } from '../../core/text.js';

const HEADER_CHARACTERS = 64_000;
/** The format's own limit. Published skills do pass it. */
const DESCRIPTION_CHARACTERS = 1024;
const NAME_CHARACTERS = 64;

/** Cuts a long description after a word, if one ends near the limit. */
function shortened(description: string): string {
  if (description.length <= DESCRIPTION_CHARACTERS) return description;
  return `${head(description, DESCRIPTION_CHARACTERS - 1).replace(/ \S{0,40}$/, '')}…`;
}

/** Makes a name such as "PDF Tools" or "team:deploy" into one that a model can pass back exactly. */
const asName = (title: string): string =>
  head(title.match(/[\p{L}\d][\p{L}\p{M}\d_-]*/gu)?.join('-') ?? '', NAME_CHARACTERS);

const field = (key: string): z.ZodString => z.string(`Give it a line "${key}: …" with one value.`).trim();

/** The format's other fields, `allowed-tools` among them, are ignored: a skill grants nothing. */
const headerSchema = z.object(
  {
    name: field('name')
      .normalize()
      .toLowerCase()
      .overwrite(asName)
      .min(1, 'Write its name with letters, digits and hyphens.'),
    description: field('description')
      .overwrite((text) => text.replace(/\s+/g, ' '))
      .min(1, 'Its description is empty. Say what the skill does and when to use it.')
      .overwrite(shortened),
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

/** Nothing, if it is not valid YAML. */
function fromYaml(text: string): unknown {
  const document = parseDocument(asProse(text), { schema: 'failsafe', prettyErrors: false, logLevel: 'silent' });
  try {
    return document.errors.length > 0 ? undefined : lowerKeys(document.toJS({ mapAsMap: true }));
  } catch {
    return undefined; // An alias has no anchor.
  }
}

/** Reads one key's line and the indented ones below it, whatever the rest holds. What is not YAML is prose. */
function entryOf(header: string, key: string): unknown {
  const [entry, prose] = new RegExp(`^${key}:(.*(?:\\n(?:[ \\t].*)?)*)`, 'im').exec(header) ?? [];
  const parsed = entry && fromYaml(entry);
  return isMapping(parsed) ? parsed[key] : prose;
}

/** The line of a key, counted from the header's opening `---`. It is 0 for a key that the header lacks. */
const linesDownTo = (header: string, key: PropertyKey | undefined): number =>
  key === undefined ? 0 : header.split('\n').findIndex((line) => line.toLowerCase().startsWith(`${String(key)}:`)) + 1;

/** Parses a SKILL.md whose line ends are LF. A problem gives the cause and the remedy, and `line` is its first place. */
export function parseSkillFile(text: string): SkillFile | { problem: string; line: number } {
  const line = text.slice(0, text.length - text.trimStart().length).split('\n').length;
  const [whole, header = ''] = /^---[ \t]*\n(.*?)^---[ \t]*$/msy.exec(text.trimStart()) ?? [];
  if (whole === undefined)
    return { problem: 'It must start with a name and a description between two lines of ---.', line };
  if (header.length > HEADER_CHARACTERS) return { problem: 'Its header is over 64,000 characters. Shorten it.', line };

  const value = fromYaml(header) ?? { name: entryOf(header, 'name'), description: entryOf(header, 'description') };
  const { data, error } = headerSchema.safeParse(value);
  if (!data) {
    const problem = error.issues.map(({ message }) => message).join(' ');
    return { problem, line: line + linesDownTo(header, error.issues[0]?.path[0]) };
  }
  const lines = text.trimStart().slice(whole.length).trim().split('\n');
  return { ...data, body: lines.map((each) => each.trimEnd()).join('\n') };
}
