import type { Store } from './store.js';

export interface EvidenceRow {
  sessionId: string;
  turnId: string;
  at: Date;
  body: string;
  /** The SHA-256 of `body`. */
  hash: string;
}

/** Every turn adds rows. `createMany` would leave a prepared statement on each connection for each size of batch. */
export async function appendEvidence({ prisma }: Store, rows: EvidenceRow[]): Promise<void> {
  await prisma.$executeRaw`
    INSERT INTO evidence (session_id, turn_id, at, body, hash)
    SELECT * FROM json_to_recordset(${JSON.stringify(rows)}::json)
      AS ("sessionId" text, "turnId" text, at timestamptz, body text, hash text)`;
}

export const readEvidence = ({ prisma }: Store, sessionId: string): Promise<EvidenceRow[]> =>
  prisma.evidence.findMany({ where: { sessionId }, orderBy: { id: 'asc' }, omit: { id: true } });
