import type pg from 'pg';
import { z } from 'zod';
import { OperatorError } from '../../core/errors.js';
import { applySettings, dial, explainFailure } from './connect.js';
import { requireSession } from './pooler.js';
import { targetOf, withSchema } from './url.js';

const QUERY_TIMEOUT_MS = 10_000;

/** Every format has a function of this name, by which Agate knows its schema from another program's. */
export const LANDMARK = 'signal_outbox';

const READ_SCHEMAS = `
  SELECT current_schemas(false)::text[] AS path,
    ARRAY(SELECT nspname::text FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace WHERE proname = $1) AS ours`;
const schemasRow = z.object({ path: z.array(z.string()), ours: z.array(z.string()) });

async function chooseSchema(client: pg.Client, named: string | undefined): Promise<string> {
  const { path, ours } = schemasRow.parse((await client.query(READ_SCHEMAS, [LANDMARK])).rows[0]);
  if (named === undefined) return path.find((schema) => ours.includes(schema)) ?? path[0] ?? 'public';
  if (ours.includes(named) || !ours.includes('public')) return named;
  // An earlier Agate took no notice of the URL's schema. To start afresh would look like the loss of all its data.
  throw new OperatorError(
    `DATABASE_URL names the schema ${named}, but this database has Agate's tables in public. Take the schema out of the URL to go on with those, or use another database.`,
  );
}

export interface Reached {
  /** It names the schema, even where the server's search path chose that. */
  url: string;
  warning?: string;
}

/** The first contact with the server of DATABASE_URL. It refuses one that Agate cannot work through, and writes nothing. */
export async function reachDatabase(url: string): Promise<Reached> {
  const target = targetOf(url);
  const open = (): Promise<pg.Client> => dial(target, { query_timeout: QUERY_TIMEOUT_MS });
  const client = await open().catch(explainFailure);
  try {
    // This comes first, since a pooler in transaction mode would leave the settings to its other clients.
    await requireSession(client, open);
    await applySettings(client, target.settings);
    return { url: withSchema(url, await chooseSchema(client, target.schema)), warning: target.tls.warning };
  } catch (error) {
    return explainFailure(error);
  } finally {
    await client.end();
  }
}
