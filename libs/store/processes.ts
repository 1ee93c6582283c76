// The gateways and workers that are running, the config that each has, and the requests that they reload it.
import { z } from 'zod';
import { HOLDER_LOCKS } from './holders.js';
import { jsonColumn } from './json-column.js';
import { databaseNow, inMs, queryRows, sql } from './sql.js';
import type { Store } from './store.js';

/** A process that has lost its lock counts as running for this long after it was last heard, as it may be reconnecting. */
const GRACE_MS = 5000;
const FORGET_AFTER_MS = 86_400_000;

const reloadOutcome = z.union([
  z.object({ changed: z.array(z.string()), needRestart: z.array(z.string()), fileHash: z.string() }),
  z.object({ problem: z.string() }),
]);
export type ReloadOutcome = z.infer<typeof reloadOutcome>;
const parseOutcome = jsonColumn('process.outcome', reloadOutcome);

/** What a process says of itself. */
export interface ProcessReport {
  id: string;
  /** As in `worker on web-1 (pid 42)`. */
  name: string;
  /** Its advisory lock. */
  holder?: number;
  configHash: string;
  /** The number of the latest request that it has dealt with. */
  answered: number;
  /** Of its latest reload. */
  outcome?: ReloadOutcome;
}

export type RunningProcess = Omit<ProcessReport, 'holder'>;

const requestRow = z.object({ asked: z.number(), askedBy: z.string() });

/** Notes that a process is alive, by the database's clock. Gives the latest request that it reload. */
export async function reportProcess(
  { prisma }: Store,
  { id, name, holder, configHash, answered, outcome }: ProcessReport,
): Promise<z.infer<typeof requestRow> | undefined> {
  const [request] = await queryRows(
    prisma,
    requestRow,
    sql`
    INSERT INTO process (id, name, holder, config_hash, asked, answered, outcome, seen_at)
    VALUES (${id}, ${name}, ${holder ?? null}, ${configHash}, ${answered}, ${answered}, ${outcome ? JSON.stringify(outcome) : null}, now())
    ON CONFLICT (id) DO UPDATE SET holder = excluded.holder, config_hash = excluded.config_hash,
      asked = greatest(process.asked, excluded.asked), answered = excluded.answered, outcome = excluded.outcome, seen_at = now()
    RETURNING asked, asked_by AS "askedBy"`,
  );
  return request;
}

/** Also drops the rows that killed processes have left behind. */
export async function withdrawProcess({ prisma }: Store, id: string): Promise<void> {
  const longAgo = new Date((await databaseNow(prisma)).getTime() - FORGET_AFTER_MS);
  await prisma.process.deleteMany({ where: { OR: [{ id }, { seenAt: { lt: longAgo } }] } });
}

const processRow = z.object({
  id: z.string(),
  name: z.string(),
  configHash: z.string(),
  answered: z.number(),
  outcome: z.string().nullable(),
});

/** One that is paused or stuck is among them, since it keeps its lock. */
export async function runningProcesses({ prisma }: Store): Promise<RunningProcess[]> {
  const rows = await queryRows(
    prisma,
    processRow,
    sql`
    SELECT id, name, config_hash AS "configHash", answered, outcome FROM process
    WHERE seen_at > ${inMs(-GRACE_MS)} OR holder IN (
      SELECT objid::int8 FROM pg_locks WHERE locktype = 'advisory' AND classid = ${HOLDER_LOCKS}::int8::oid
    )
    ORDER BY name, id`,
  );
  return rows.map(({ outcome, ...row }) => ({ ...row, outcome: outcome ? parseOutcome(outcome) : undefined }));
}

/** Asks every process, even one that is cut off just now. Gives the number of the request for each, by its id. */
export async function askToReload({ prisma }: Store, askedBy: string): Promise<Map<string, number>> {
  const rows = await prisma.process.updateManyAndReturn({ data: { asked: { increment: 1 }, askedBy } });
  await prisma.$executeRaw`NOTIFY agate_reload`;
  return new Map(rows.map(({ id, asked }) => [id, asked]));
}
