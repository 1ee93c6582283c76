import { distance } from 'fastest-levenshtein';
import { OperatorError } from '../core/errors.js';
import { redactor } from '../core/secrets.js';
import { clip } from '../core/text.js';

const MAX_SHOWN = 100;
const MAX_PROBLEM_LENGTH = 600;

export interface Place {
  /** A path, or `environment`. */
  file: string;
  line?: number;
  key?: string;
}

export interface Problem extends Place {
  /** The cause, then the remedy. It never quotes a value that could be a secret. */
  message: string;
}

export const describeProblem = ({ file, line, key, message }: Problem): string =>
  [line ? `${file}:${line}` : file, key, message].filter(Boolean).join(': ');

export function configError(
  problems: readonly Problem[],
  secrets: readonly string[],
  subject = 'The configuration',
): OperatorError {
  const redact = redactor(secrets);
  const lines = problems
    .toSorted((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0))
    .slice(0, MAX_SHOWN)
    .map((problem) => clip(redact(describeProblem(problem)), MAX_PROBLEM_LENGTH));
  if (problems.length > MAX_SHOWN) lines.push(`… and ${problems.length - MAX_SHOWN} more.`);
  const count = problems.length === 1 ? 'a problem' : `${problems.length} problems`;
  return new OperatorError([`${subject} has ${count}:`, ...lines].join('\n  '));
}

/** The name that `word` is most likely a slip for, if any is close. Case is free, and a cut-off name counts. */
export function nearest(word: string, names: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  return names
    .map((name) => ({ name, edits: distance(typed, name.toLowerCase()) }))
    .filter(({ name, edits }) => edits <= Math.max(2, name.length / 3) || name.toLowerCase().startsWith(typed))
    .sort((a, b) => a.edits - b.edits)[0]?.name;
}

/** The remedy for a word that is not among `names`. */
export function suggest(word: string, names: readonly string[]): string {
  const name = nearest(word, names);
  return name === undefined ? `Use one of: ${names.join(', ')}.` : `Did you mean "${name}"?`;
}
