import type pg from 'pg';
import { derivedId } from '../core/ids.js';
import type { Settings } from './connection/url.js';
import type { Sql } from './sql.js';
import { isDatabaseUnavailable, statementError } from './unavailable.js';

/**
 * Runs the statements of a plain turn. They do without Prisma, whose own work on them would be a tenth of a turn, and
 * have connections of their own, so that no slow query keeps a lease from being renewed.
 */
export interface Statements {
  run(statement: Sql): Promise<unknown[]>;
  /**
   * As `run`, for a statement that changes one session. Under load, such statements share a round trip and a commit.
   * None is answered before that commit, and none fails because of another.
   */
  runFor(sessionId: string, statement: Sql): Promise<unknown[]>;
}

const names = new Map<string, string>();

/**
 * The settings of those connections. Left alone, Postgres plans such a statement for each call, which takes longer than
 * running it. One plan has to last while the tables grow, so it goes by the indexes however small they are today.
 */
export const PLAN_ONCE: Settings = { plan_cache_mode: 'force_generic_plan', enable_seqscan: 'off', jit: 'off' };

/** A named statement is parsed once per connection. */
export function nameOf(text: string): string {
  const name = names.get(text) ?? derivedId(text);
  names.set(text, name);
  return name;
}

/** While this many round trips are under way, further statements wait, and then go together. */
const ROUND_TRIPS_AT_ONCE = 2;
const MAX_BATCH = 64;
/** A round trip that takes longer may be stuck behind a lock, and no longer holds others back. */
const STUCK_AFTER_MS = 100;
const BEGIN = `BEGIN; SET LOCAL lock_timeout = ${STUCK_AFTER_MS}`;

interface Queued {
  sessionId: string;
  statement: Sql;
  settle(rows: unknown[] | Promise<unknown[]>): void;
}

const rowsOf = (client: pg.Pool | pg.PoolClient, { text, values }: Sql): Promise<unknown[]> =>
  client.query({ name: nameOf(text), text, values }).then(({ rows }) => rows);

const slimError = (error: unknown): never => {
  throw statementError(error);
};

/** The pool's connections must be pipelined, so that a statement is sent before the last is answered. */
async function inOneCommit(pool: pg.Pool, batch: Queued[]): Promise<unknown[][]> {
  const client = await pool.connect();
  const { stream } = client.connection;
  stream.cork();
  process.nextTick(() => stream.uncork());
  try {
    // If one fails, so do those after it, and the COMMIT rolls all of them back.
    const [, rows] = await Promise.all([
      client.query(BEGIN),
      Promise.all(batch.map(({ statement }) => rowsOf(client, statement))),
      client.query('COMMIT'),
    ]);
    client.release();
    return rows;
  } catch (error) {
    client.release(true);
    throw error;
  }
}

export function openStatements(pool: pg.Pool): Statements {
  const queue: Queued[] = [];
  let underWay = 0;
  const run = (statement: Sql): Promise<unknown[]> => rowsOf(pool, statement).catch(slimError);

  async function sendEach(batch: Queued[]): Promise<void> {
    const sent = batch.map(({ statement, settle }) => {
      const rows = run(statement);
      settle(rows);
      return rows;
    });
    await Promise.allSettled(sent);
  }

  async function send(batch: Queued[]): Promise<void> {
    if (batch.length === 1) return sendEach(batch);
    // In one order, so that two batches never wait for each other.
    batch.sort((a, b) => Number(a.sessionId > b.sessionId) - Number(a.sessionId < b.sessionId));
    try {
      const results = await inOneCommit(pool, batch).catch(slimError);
      for (const [position, { settle }] of batch.entries()) settle(results[position] ?? []);
    } catch (error) {
      // After a lost connection, it is not known whether they were committed.
      if (isDatabaseUnavailable(error)) for (const { settle } of batch) settle(Promise.reject(error));
      else await sendEach(batch);
    }
  }

  function sendNext(): void {
    if (underWay >= ROUND_TRIPS_AT_ONCE || queue.length === 0) return;
    underWay++;
    let timer: NodeJS.Timeout | undefined;
    const stuck = new Promise((resolve) => {
      timer = setTimeout(resolve, STUCK_AFTER_MS);
    });
    void Promise.race([send(queue.splice(0, MAX_BATCH)), stuck]).then(() => {
      clearTimeout(timer);
      underWay--;
      sendNext();
    });
  }

  return {
    run,
    runFor: (sessionId, statement) =>
      new Promise((settle) => {
        queue.push({ sessionId, statement, settle });
        sendNext();
      }),
  };
}
