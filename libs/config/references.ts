import { isMapping } from './fields.js';
import type { Variables } from './variables.js';

// `${NAME}` stands for a variable of the environment or `.env`, wherever a secret may stand in `agate.yaml`.

type Path = (string | number)[];

const REFERENCE = /\$\{([A-Za-z_]\w*)\}/g;
const SECRET_NAME = /authorization|cookie|token|key|secret|password/i;

/** Takes the place of a URL that can't be completed, so that the rest of its entry is still checked. */
const NOWHERE = 'https://unset.invalid/';

/** What each such key holds. A command line may hold the shell's own `${…}` too. */
const KEYS: [pattern: string, holds: 'url' | 'values' | 'command line'][] = [
  ['providers.*.baseUrl', 'url'],
  ['providers.*.headers', 'values'],
  ['providers.*.query', 'values'],
  ['providers.*.body', 'values'],
  ['mcp.*.url', 'url'],
  ['mcp.*.command', 'command line'],
  ['mcp.*.args', 'command line'],
  ['mcp.*.env', 'values'],
  ['mcp.*.headers', 'values'],
  ['web.search.url', 'url'],
  ['knowledge.*.sitemap', 'url'],
];

const heldAt = (path: Path): (typeof KEYS)[number][1] | undefined =>
  KEYS.find(([pattern]) =>
    pattern.split('.').every((step, at) => at < path.length && (step === '*' || step === path[at])),
  )?.[1];

export interface Filled {
  document: unknown;
  unset: { path: Path; name: string }[];
  /** The keys that hold a `${` which is no reference. */
  malformed: Path[];
}

/** Fills the references in, and notes each value as a secret. */
export function fillReferences(document: unknown, variables: Variables): Filled {
  const [unset, malformed]: [Filled['unset'], Path[]] = [[], []];

  /** A server may fill its own variables into its arguments, which keeps them out of the list of processes. */
  function isServersOwn(name: string, [, server = '']: Path): boolean {
    const entry = isMapping(document) && isMapping(document.mcp) ? document.mcp[server] : undefined;
    return isMapping(entry) && isMapping(entry.env) && Object.hasOwn(entry.env, name);
  }

  function fill(typed: string, path: Path): string {
    const holds = heldAt(path);
    if (!holds) return typed;
    if (holds !== 'command line' && typed.replace(REFERENCE, '').includes('${')) malformed.push(path);
    // A key that was typed into the file is no less a secret.
    if (holds === 'values' && SECRET_NAME.test(String(path.at(-1))) && !typed.includes('${')) {
      variables.secrets.add(typed.replace(/^(Bearer|Basic) /i, ''));
    }
    const before = unset.length;
    const filled = typed.replace(REFERENCE, (reference, name: string) => {
      if (holds === 'command line' && isServersOwn(name, path)) return reference;
      const value = variables.secret(name);
      if (value === undefined) unset.push({ path, name });
      return value ?? reference;
    });
    return holds === 'url' && unset.length > before ? NOWHERE : filled;
  }

  function walk(value: unknown, path: Path): unknown {
    if (typeof value === 'string') return fill(value, path);
    if (Array.isArray(value)) return value.map((item, at) => walk(item, [...path, at]));
    if (!isMapping(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, walk(item, [...path, key])]));
  }

  return { document: walk(document, []), unset, malformed };
}
