import { createPostgresBackend, type PgQueryable, Queue, runMigrations, Worker } from 'bullmq';
import { messageOf, OperatorError } from '../core/errors.js';
import { connect, explainFailure, openPool } from '../store/connection/connect.js';
import { QUEUE_SCHEMA, targetOf } from '../store/connection/url.js';
import { type Backend, CALL_TIMEOUT_MS, NAME, QUEUE_OPTIONS, WORKER_OPTIONS } from './backend.js';

/** A worker keeps one of them to listen on. Each new connection first has to compile BullMQ's functions. */
const POOL_SIZE = 3;
const TIMEOUTS = { connectionTimeoutMillis: CALL_TIMEOUT_MS * 3, query_timeout: CALL_TIMEOUT_MS * 3 };
/** The queue is rebuilt from the sessions whenever it is lost, so its commits need not wait for the disk. */
const SETTINGS = { search_path: QUEUE_SCHEMA, synchronous_commit: 'off' };

/** Creates or upgrades the queue's tables. With `ROLLBACK` it only finds out whether it could. */
export async function prepareTables(url: string, ending: 'COMMIT' | 'ROLLBACK'): Promise<void> {
  const client = await connect(url, TIMEOUTS).catch(explainFailure);
  try {
    const { rowCount: hasSchema } = await client.query('SELECT FROM pg_namespace WHERE nspname = $1', [QUEUE_SCHEMA]);
    const adapted = (statement: string): string => {
      // Even with IF NOT EXISTS, this takes a right that the owner of a ready-made schema may lack.
      if (hasSchema && statement.startsWith('CREATE SCHEMA')) return '';
      return statement === 'COMMIT' ? ending : statement;
    };
    const query = (statement: string, values: readonly unknown[] = []) => client.query(adapted(statement), [...values]);
    await runMigrations({ query } as PgQueryable, QUEUE_SCHEMA);
  } catch (error) {
    throw new OperatorError(
      `Cannot prepare the queue's tables: ${messageOf(error)}. The user in DATABASE_URL must own the schema ${QUEUE_SCHEMA}, or be allowed to create it. Or set REDIS_URL.`,
    );
  } finally {
    await client.end();
  }
}

export async function onPostgres(url: string): Promise<Backend> {
  await prepareTables(url, 'COMMIT');
  // Installations in different schemas of one database share the queue's tables.
  const { schema = 'public' } = targetOf(url);
  const name = schema === 'public' ? NAME : `${NAME}-${encodeURIComponent(schema)}`;
  const connection = openPool(url, { max: POOL_SIZE, settings: SETTINGS, ...TIMEOUTS });
  const queue = new Queue(name, { ...QUEUE_OPTIONS, connection }, createPostgresBackend);
  return {
    queue,
    // No session has this id, so nothing is removed.
    tryWrite: () => queue.removeDeduplicationKey('ping'),
    worker: (concurrency, processor) =>
      new Worker(name, processor, { connection, concurrency, ...WORKER_OPTIONS }, createPostgresBackend),
    release: async () => connection.ending || connection.end(),
  };
}
