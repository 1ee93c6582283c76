// What DATABASE_URL means. `pg`, libpq and Prisma each read such a URL in a way of their own, so none is given it whole.
import { OperatorError } from '../../core/errors.js';
import { type Tls, tlsOf } from './tls.js';

/** Settings of a Postgres session, by name. */
export type Settings = Record<string, string>;

export interface Target {
  /** A URL that says only where to connect, and as whom. */
  address: string;
  tls: Tls;
  /** The schema of Agate's tables, if the URL names one. */
  schema?: string;
  /** These are set once a connection is open, since a pooler refuses them at start-up. */
  settings: Settings;
  /** The words of `options` that are no setting, by which some services route a connection. */
  routing?: string;
  /** Every parameter, as written. */
  parameters: Record<string, string | undefined>;
}

const ADDRESS = ['host', 'port', 'user', 'password', 'application_name', 'fallback_application_name', 'query_timeout'];
const SETTINGS = ['statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout'];
const MAX_NAME_BYTES = 63;

/** BullMQ's tables are in this schema, whichever Agate's are in. */
export const QUEUE_SCHEMA = 'bullmq';

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** As Postgres reads them: `-c name=value` or `--name=value`, where a backslash keeps a space within a word. */
function readOptions(options: string): { settings: Settings; others: string[] } {
  const settings: Settings = {};
  const others: string[] = [];
  for (const [whole, name, value = ''] of options.matchAll(/(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)|(?:\\.|\S)+/gs)) {
    if (name) settings[name.toLowerCase().replaceAll('-', '_')] = value.replace(/\\(.)/gs, '$1');
    else others.push(whole);
  }
  return { settings, others };
}

/** Only the server knows what `$user` stands for. */
function firstSchemaIn(searchPath = ''): string | undefined {
  const [, inQuotes, bare] = /^\s*(?:"((?:[^"]|"")*)"|([^\s,]+))/.exec(searchPath) ?? [];
  const name = inQuotes?.replaceAll('""', '"') ?? bare?.toLowerCase();
  return name === '$user' ? undefined : name;
}

function requireUsable(schema: string): void {
  if (schema !== QUEUE_SCHEMA && !/["\p{Cc}]/u.test(schema) && Buffer.byteLength(schema) <= MAX_NAME_BYTES) return;
  throw new OperatorError(
    `Agate cannot use the schema ${JSON.stringify(schema)}. In DATABASE_URL, name one other than ${QUEUE_SCHEMA}, of at most ${MAX_NAME_BYTES} bytes and with no double quote.`,
  );
}

/** Parameters that mean nothing here, such as Prisma's `connection_limit`, are passed over. */
export function targetOf(url: string, env: NodeJS.ProcessEnv = process.env): Target {
  const [, base = '', query] = /^([^?]*)\??(.*)$/s.exec(url) ?? [];
  const written = [...new URLSearchParams(query)].filter(([, value]) => value !== '');
  const parameters = Object.fromEntries(written);
  const only = (names: string[]): [string, string][] => written.filter(([name]) => names.includes(name));

  const options = readOptions(parameters.options ?? '');
  const schema = parameters.schema ?? (firstSchemaIn(options.settings.search_path) || undefined);
  if (schema) requireUsable(schema);

  const host = parameters.host ?? (/\/\/(?:[^/]*@)?([^/]*)/.exec(base)?.[1] || env.PGHOST) ?? '';
  return {
    address: `${base}?${new URLSearchParams(only(ADDRESS))}`,
    tls: tlsOf(/^(\/|%2f)/i.test(host) ? { sslmode: 'disable' } : parameters, env),
    schema,
    settings: {
      ...options.settings,
      ...Object.fromEntries(only(SETTINGS)),
      // With no other schema on the path, another program's tables are never taken for Agate's.
      ...(schema && { search_path: quoted(schema) }),
    },
    routing: options.others.join(' ') || undefined,
    parameters,
  };
}

export const withSchema = (url: string, schema: string): string =>
  `${url}${url.includes('?') ? '&' : '?'}schema=${encodeURIComponent(schema)}`;
