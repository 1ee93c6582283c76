import { parse } from 'dotenv';
import type { Problem } from './problems.js';

export interface EnvFile {
  entries: Map<string, { value: string; line: number }>;
  problems: Problem[];
}

/** One line, or several when a quoted value spans them. */
const STATEMENT = /(?:[^\n=#]*=[ \t]*(?:"[^"]*"|'[^']*'))?[^\n]*\n/g;

/** dotenv skips what it cannot read, so it gets one statement at a time, and each is accounted for. */
export function parseEnvFile(file: string, text: string): EnvFile {
  const entries: EnvFile['entries'] = new Map();
  const problems: Problem[] = [];
  let nextLine = 1;
  for (const [source] of `${text}\n`.matchAll(STATEMENT)) {
    const line = nextLine;
    nextLine += source.split('\n').length - 1;
    const statement = source.trim();
    if (statement === '' || statement.startsWith('#')) continue;

    const [entry] = Object.entries(parse(statement));
    if (entry === undefined) {
      problems.push({ file, line, message: 'This line is not NAME=value. Correct it, or start it with #.' });
      continue;
    }
    const [key, value] = entry;
    const message = ambiguity(statement, value, entries.get(key));
    if (message !== undefined) problems.push({ file, line, key, message });
    else if (value !== '') entries.set(key, { value, line });
  }
  return { entries, problems };
}

function ambiguity(statement: string, value: string, earlier?: { value: string; line: number }): string | undefined {
  if (/^[^=]*=\s*["']/.test(statement)) {
    const unclosed = /^["']/.test(value) && /^[^=]*=\s*(.)/.exec(statement)?.[1] === value[0];
    if (unclosed) return 'The quote is not closed at the end of the value. Close it, or remove it.';
  } else if (/^[^#]*[^\s#]#\S/.test(statement)) {
    return 'The # could be part of the value or start a comment. Quote the value, or put a space before the #.';
  }
  if (earlier !== undefined && value !== '' && value !== earlier.value) {
    return `Line ${earlier.line} gives this variable another value. Remove one of the two.`;
  }
  return undefined;
}
