import { parseDocument } from 'yaml';
import { z } from 'zod';
import { storable } from '../storable.js';

const MAX_LINES = 200;
const MAX_CHARACTERS = 20_000;

const words = z
  .union([z.string(), z.array(z.string()).transform((items) => items.join(', '))])
  // YAML can spell a NUL.
  .transform(storable)
  .optional()
  .catch(undefined);
const fields = z.object({ title: words, description: words, summary: words, tags: words, keywords: words });

function parse(lines: string[], isToml: boolean): z.infer<typeof fields> | undefined {
  // What is read here of TOML is YAML but for its equals sign.
  const text = (
    isToml ? lines.flatMap((line) => (/^\w+ *=/.test(line) ? line.replace(/ *= */, ': ') : [])) : lines
  ).join('\n');
  if (text.length > MAX_CHARACTERS) return undefined;
  try {
    const document = parseDocument(text, { schema: 'failsafe' });
    return document.errors.length > 0 ? undefined : fields.safeParse(document.toJS()).data;
  } catch {
    return undefined;
  }
}

/** Takes the title out of a text's front matter, keeps what describes the text, and drops the settings. */
export function withoutFrontMatter(lines: string[]): { title?: string; lines: string[] } {
  const mark = lines[0]?.trimEnd();
  if (mark !== '---' && mark !== '+++') return { lines };
  const end = lines.slice(0, MAX_LINES).findIndex((line, at) => at > 0 && line.trimEnd() === mark);
  const found = end > 0 ? parse(lines.slice(1, end), mark === '+++') : undefined;
  if (!found) return { lines };
  const { title, ...described } = found;
  const kept = Object.entries(described).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  return { title, lines: [...kept, '', ...lines.slice(end + 1)] };
}
