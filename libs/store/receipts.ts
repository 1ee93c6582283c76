import { z } from 'zod';
import type { SessionLease } from '../core/lease.js';
import { LeaseLost } from '../core/lease.js';
import type { ExactCall, ToolResult } from './records.js';
import { parseCall, parseToolResult, receiptState } from './schemas/receipts.js';
import { whileLeased } from './sessions.js';
import { queryRows, sql } from './sql.js';
import type { Store } from './store.js';

export type Receipt = { call: ExactCall } & (
  | { state: 'prepared' | 'happened' | 'did_not_happen' }
  | { state: 'committed'; result: ToolResult }
);

/** An unreadable receipt throws and is never passed over, since its effect would then seem not to have begun. */
function toReceipt(row: { call: string; state: string; result: string | null }): Receipt {
  const call = parseCall(row.call);
  const state = receiptState.parse(row.state);
  return state === 'committed' ? { call, state, result: parseToolResult(row.result ?? 'null') } : { call, state };
}

export async function findReceipts({ prisma }: Store, operationIds: string[]): Promise<Map<string, Receipt>> {
  const rows = await prisma.receipt.findMany({ where: { operationId: { in: operationIds } } });
  return new Map(rows.map((row) => [row.operationId, toReceipt(row)]));
}

/** Every effect that these sessions have begun, oldest first. */
export async function listReceipts({ prisma }: Store, sessionIds: string[]): Promise<Receipt[]> {
  const rows = await prisma.receipt.findMany({
    where: { sessionId: { in: sessionIds } },
    orderBy: { createdAt: 'asc' },
  });
  return rows.map(toReceipt);
}

/** The effects that have begun and have no result: the session's own, or those of its sub-agents. */
export async function preparedCalls(
  { prisma }: Store,
  of: { id: string } | { parentId: string },
): Promise<ExactCall[]> {
  const rows = await prisma.receipt.findMany({ where: { state: 'prepared', session: of }, select: { call: true } });
  return rows.map(({ call }) => parseCall(call));
}

const preparedRow = z.object({ interrupt: z.number(), prepared: z.boolean() });

/**
 * Only after `prepared` may the effect start. `blocked`: another effect of this session is in doubt.
 * `interrupted`: a /stop or /new has come that the lease holder has not read.
 */
export async function prepareReceipt(
  { prisma }: Store,
  lease: SessionLease,
  { seenInterrupt, principal }: { seenInterrupt: number; principal: string },
  call: ExactCall,
): Promise<'prepared' | 'blocked' | 'interrupted'> {
  const [row] = await queryRows(
    prisma,
    preparedRow,
    sql`
    WITH fence AS (${whileLeased(lease)}), prepared AS (
      INSERT INTO receipt (operation_id, session_id, principal, call, state)
      SELECT ${call.operationId}, ${lease.sessionId}, ${principal}, ${JSON.stringify(call)}, 'prepared'
      FROM fence WHERE interrupt <= ${seenInterrupt}
      ON CONFLICT (session_id) WHERE state = 'prepared' DO NOTHING
      RETURNING operation_id
    )
    SELECT interrupt, EXISTS (SELECT FROM prepared) AS prepared FROM fence`,
  );
  if (!row) throw new LeaseLost('The session passed to another worker before the effect began');
  if (row.interrupt > seenInterrupt) return 'interrupted';
  return row.prepared ? 'prepared' : 'blocked';
}

export async function commitReceipt(
  { prisma }: Store,
  lease: SessionLease,
  operationId: string,
  result: ToolResult,
): Promise<void> {
  const committed = await prisma.$executeRaw`
    UPDATE receipt SET state = 'committed', result = ${JSON.stringify(result)}
    WHERE operation_id = ${operationId} AND state = 'prepared' AND EXISTS (${whileLeased(lease)})`;
  if (committed === 0) throw new LeaseLost('The session passed to another worker before the effect was recorded');
}
