import { distance } from 'fastest-levenshtein';
import { parseEnvFile } from './env-file.js';
import type { Place, Problem } from './problems.js';

/** The real environment laid over `.env`. Values are trimmed, and an empty one counts as not set. */
export interface Variables {
  get(name: string): string | undefined;
  /** As `get`, and the value joins `secrets`. */
  secret(name: string): string | undefined;
  secrets: Set<string>;
  /** The name of each variable, and whether `.env` alone gives it. */
  names(): { name: string; isInFile: boolean }[];
  placeOf(name: string): Place;
  problems: Problem[];
  /** Names in `.env` that nothing has asked for, and that look like a slip for one of `names` that is not set. */
  misspellings(names: readonly string[]): Problem[];
}

/** Short names are too close to other programs' own: XAI_BASE_URL is no slip for ZAI_BASE_URL. */
const isSlipFor = (typed: string, name: string): boolean =>
  distance(typed.toUpperCase(), name) <= (name.length > 12 ? 2 : 0);

export function variablesOf(env: NodeJS.ProcessEnv, file: string, text: string): Variables {
  const { entries, problems } = parseEnvFile(file, text);
  const real = new Map(Object.entries(env));
  const wanted = new Set<string>();
  const secrets = new Set<string>();

  function get(name: string): string | undefined {
    wanted.add(name);
    return (real.get(name) ?? entries.get(name)?.value)?.trim() || undefined;
  }

  function secret(name: string): string | undefined {
    const value = get(name);
    if (value !== undefined) secrets.add(value);
    return value;
  }

  function placeOf(key: string): Place {
    const entry = real.get(key) === undefined ? entries.get(key) : undefined;
    return entry ? { file, line: entry.line, key } : { file: 'environment', key };
  }

  function misspellings(names: readonly string[]): Problem[] {
    const unset = names.filter((name) => get(name) === undefined);
    return [...entries].flatMap(([key, { line }]) => {
      const meant = wanted.has(key) ? undefined : unset.find((name) => isSlipFor(key, name));
      return meant ? [{ file, line, key, message: `Agate does not read this variable. Did you mean ${meant}?` }] : [];
    });
  }

  const names: Variables['names'] = () =>
    [...new Set([...real.keys(), ...entries.keys()])].map((name) => ({ name, isInFile: real.get(name) === undefined }));

  return { get, secret, secrets, names, placeOf, problems, misspellings };
}
