// Prisma copies a file several times on its way, as text too, and all on the event loop. So a large one goes through
// `pg`, on a connection of its own: it takes none from the pool, and Postgres frees its memory when that closes.
import { once } from 'node:events';
import pLimit from 'p-limit';
import pg from 'pg';
import { z } from 'zod';
import { withDeadline } from '../core/time.js';
import { connect } from './connection/connect.js';

const CONNECT_TIMEOUT_MS = 15_000;
const QUERY_TIMEOUT_MS = 120_000;
const PIECE_BYTES = 32 * 1024;

/** `data || ''` unpacks the value once, where each `substring` of the column would unpack it again. */
const READ_PIECES = `
  WITH whole AS MATERIALIZED (SELECT data || ''::bytea AS data FROM file WHERE session_id = $1 AND id = $2)
  SELECT start, encode(substring(data FROM start + 1 FOR ${PIECE_BYTES}), 'base64') AS base64
  FROM whole, generate_series(0, octet_length(data) - 1, ${PIECE_BYTES}) AS start`;
const INSERT = 'INSERT INTO file (session_id, id, data, visible_to) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING';

const pieceRow = z.object({ start: z.number(), base64: z.string() });

export interface FileRow {
  sessionId: string;
  id: string;
  data: Uint8Array;
  visibleTo?: string;
}

/** Postgres holds three or four copies of a file while it works on it. */
const oneAtOnce = pLimit(1);

function withConnection<T>(url: string, use: (client: pg.Client) => Promise<T>): Promise<T> {
  return oneAtOnce(async () => {
    const client = await connect(url, { connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
    try {
      return await withDeadline({ timeoutMs: QUERY_TIMEOUT_MS }, () => use(client));
    } finally {
      await client.end();
    }
  });
}

export async function insertLargeFile(url: string, { sessionId, id, data, visibleTo }: FileRow): Promise<void> {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  await withConnection(url, (client) => client.query(INSERT, [sessionId, id, bytes, visibleTo]));
}

/** Fills one buffer as the pieces arrive. Gives nothing if the file has been erased since its size was read. */
export function readLargeFile(url: string, sessionId: string, id: string, bytes: number): Promise<Buffer | undefined> {
  return withConnection(url, async (client) => {
    const data = Buffer.allocUnsafeSlow(bytes);
    let filled = 0;
    const query = new pg.Query(READ_PIECES, [sessionId, id]).on('row', (row) => {
      const { start, base64 } = pieceRow.parse(row);
      filled += data.write(base64, start, 'base64');
    });
    await once(client.query(query), 'end');
    return filled === bytes ? data : undefined;
  });
}
