import { z } from 'zod';
import type { Store } from './store.js';

// What the database knows of the files that format 1 left on the disk.

export interface SentFile {
  sessionId: string;
  id: string;
  name: string;
}

const withUploads = z.object({ uploads: z.array(z.object({ id: z.string(), name: z.string() })).default([]) });
const sessionRows = z.array(z.object({ id: z.string() }));

/** The agents that have had a turn in a session. */
export async function agentsOf({ prisma }: Store, sessionId: string): Promise<string[]> {
  const rows = await prisma.turn.groupBy({ by: ['agent'], where: { sessionId } });
  return rows.map(({ agent }) => agent);
}

/** The files that people have sent in a session. */
export async function filesSentIn({ prisma }: Store, sessionId: string): Promise<SentFile[]> {
  const where = { sessionId, body: { contains: '"uploads"' } };
  const rows = await prisma.inbox.findMany({ where, select: { body: true } });
  return rows.flatMap(({ body }) =>
    withUploads.parse(JSON.parse(body)).uploads.map((file) => ({ ...file, sessionId })),
  );
}

/** The sessions that keep a file whose id starts with one of these, which are all of one length. */
export async function sessionsWithFiles({ prisma }: Store, starts: readonly string[]): Promise<string[]> {
  // Raw, because Prisma would compare each row with each start.
  const rows = await prisma.$queryRaw`
    SELECT DISTINCT session_id AS id FROM file WHERE left(id, ${starts[0]?.length ?? 0}::int) = ANY (${starts})`;
  return sessionRows.parse(rows).map(({ id }) => id);
}

/** Runs `work` in one process at a time. It should be short, since the database ends a transaction that idles. */
export function whileUpgradingFiles({ prisma }: Store, work: () => Promise<void>): Promise<void> {
  return prisma.$transaction(
    async (transaction) => {
      await transaction.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('upgrade files'))`;
      await work();
    },
    { maxWait: 30_000, timeout: 300_000 },
  );
}
