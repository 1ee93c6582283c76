import { LeaseLost } from '../core/lease.js';
import type { ExactCall, ToolResult } from './records.js';
import { type SessionLease, whileLeased } from './sessions.js';
import type { Store } from './store.js';

export type Receipt = { call: ExactCall } & (
  | { state: 'prepared' | 'happened' | 'did_not_happen' }
  | { state: 'committed'; result: ToolResult }
);

export async function findReceipts({ prisma }: Store, operationIds: string[]): Promise<Map<string, Receipt>> {
  const rows = await prisma.$queryRaw<{ call: string; state: Receipt['state']; result: string }[]>`
    SELECT call, state, result FROM receipt WHERE operation_id = ANY (${operationIds}::text[])`;
  const receipts = rows.map(
    ({ call, state, result }): Receipt =>
      state === 'committed'
        ? { call: JSON.parse(call), state, result: JSON.parse(result) }
        : { call: JSON.parse(call), state },
  );
  return new Map(receipts.map((receipt) => [receipt.call.operationId, receipt]));
}

/** The effects that have begun and have no result: the session's own, or those of its sub-agents. */
export async function preparedCalls(
  { prisma }: Store,
  of: { id: string } | { parentId: string },
): Promise<ExactCall[]> {
  const rows = await prisma.receipt.findMany({ where: { state: 'prepared', session: of }, select: { call: true } });
  return rows.map(({ call }) => JSON.parse(call));
}

/**
 * Only after `prepared` may the effect start. `blocked`: another effect of this session is in doubt.
 * `interrupted`: a /stop or /new has come after inbox row `taken`.
 */
export async function prepareReceipt(
  { prisma }: Store,
  lease: SessionLease,
  taken: number,
  call: ExactCall,
): Promise<'prepared' | 'blocked' | 'interrupted'> {
  const [row] = await prisma.$queryRaw<{ interrupt: number; prepared: boolean }[]>`
    WITH fence AS (${whileLeased(lease)}), prepared AS (
      INSERT INTO receipt (operation_id, session_id, call, state)
      SELECT ${call.operationId}, ${lease.sessionId}, ${JSON.stringify(call)}, 'prepared'
      FROM fence WHERE interrupt <= ${taken}
      ON CONFLICT (session_id) WHERE state = 'prepared' DO NOTHING
      RETURNING operation_id
    )
    SELECT interrupt, EXISTS (SELECT FROM prepared) AS prepared FROM fence`;
  if (!row) throw new LeaseLost('The session passed to another worker before the effect began');
  if (row.interrupt > taken) return 'interrupted';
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
