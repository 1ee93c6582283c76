import type pg from 'pg';
import { OperatorError } from '../../core/errors.js';

/** On a busy pooler, other clients can hide the sharing for a round. */
const ROUNDS = 5;

async function backendOf(client: pg.Client): Promise<number | undefined> {
  return (await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid')).rows[0]?.pid;
}

/**
 * In session mode a client has one server process to itself. Otherwise, a pooler that takes its idle processes in turn
 * soon gives `client` another, and one that takes the last used gives that of `client` to `other`.
 */
async function sharesBackends(client: pg.Client, other: pg.Client): Promise<boolean> {
  // Some poolers share a process only until its client sets something, as each of Agate's does.
  await client.query("SET agate.probe = 'on'");
  const own = await backendOf(client);
  for (let round = 0; round < ROUNDS; round++) {
    if ((await backendOf(client)) !== own) return true;
    await other.query('BEGIN');
    const isShared = (await backendOf(other)) === own || (await backendOf(client)) !== own;
    await other.query('COMMIT');
    if (isShared) return true;
  }
  return false;
}

/** Refuses a pooler that does not keep a client's session. No pooler tells a client its mode, so this tries it out. */
export async function requireSession(client: pg.Client, dialAgain: () => Promise<pg.Client>): Promise<void> {
  // Postgres greets a client with the id of its process, where a pooler makes one up.
  if ('processID' in client && client.processID === (await backendOf(client))) return;
  const other = await dialAgain();
  if (!(await sharesBackends(client, other).finally(() => other.end()))) return;
  throw new OperatorError(
    'DATABASE_URL leads to a pooler in transaction mode, which loses the locks, notifications and prepared statements that Agate keeps on a connection. Use a pooler in session mode, or connect directly.',
  );
}
