import { newId } from '../core/ids.js';
import type { Failure, Outage } from '../core/outage.js';
import type { Prisma } from './generated/client.js';
import { queuePartsIn } from './outbox.js';
import type { NewPart } from './records.js';
import { fault, parseDetail, told } from './schemas/outages.js';
import { databaseNow, TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';

/** How long an outage is remembered after its end. */
const KEEP_MS = 3_600_000;

/** The open and the recent outages, oldest first, with the database's time. */
export interface Outages {
  now: Date;
  outages: Outage[];
}

/** An outage whose end the desk has yet to hear of is kept until it has. */
const keptAt = (now: Date): Prisma.OutageWhereInput => ({
  OR: [{ endedAt: null }, { endedAt: { gt: new Date(now.getTime() - KEEP_MS) } }, { told: 'down' }],
});

export async function readOutages({ prisma }: Store): Promise<Outages> {
  const now = await databaseNow(prisma);
  const rows = await prisma.outage.findMany({ where: keptAt(now), orderBy: [{ since: 'asc' }, { id: 'asc' }] });
  const outages = rows.map(
    (row): Outage => ({
      ...fault.parse(row),
      id: row.id,
      name: row.name,
      detail: row.detail === null ? undefined : parseDetail(row.detail),
      since: row.since,
      seenAt: row.seenAt,
      endedAt: row.endedAt ?? undefined,
      told: told.parse(row.told),
    }),
  );
  return { now, outages };
}

/** Begins an outage, or adds to the one that is open. A subject has at most one, whichever processes report it. */
export async function recordFailure({ prisma }: Store, failure: Failure, at: Date): Promise<void> {
  const { component, name, cause, detail } = failure;
  const seen = { cause, detail: detail === undefined ? null : JSON.stringify(detail), seenAt: at };
  const { count } = await prisma.outage.updateMany({ where: { component, name, endedAt: null }, data: seen });
  if (count > 0) return;
  await prisma.outage.createMany({ data: { id: newId(), component, name, since: at, ...seen }, skipDuplicates: true });
  await prisma.outage.deleteMany({ where: { NOT: keptAt(at) } });
}

/** It has no effect if a process has seen the subject fail since the outage was read. */
export async function endOutage({ prisma }: Store, { id, seenAt }: Outage, at: Date): Promise<void> {
  await prisma.outage.updateMany({ where: { id, seenAt, endedAt: null }, data: { endedAt: at } });
}

export async function dropOutage({ prisma }: Store, { id }: Outage): Promise<void> {
  await prisma.outage.deleteMany({ where: { id } });
}

/** Queues news of an outage, unless the outage has ended or another process has told of it since it was read. */
export async function recordTold(
  { prisma }: Store,
  outage: Outage,
  news: Outage['told'],
  parts: readonly NewPart[],
): Promise<void> {
  const where = { id: outage.id, told: outage.told, endedAt: outage.endedAt ?? null };
  await prisma.$transaction(async (transaction) => {
    const { count } = await transaction.outage.updateMany({ where, data: { told: news } });
    if (count > 0) await queuePartsIn(transaction, parts);
  }, TRANSACTION_LIMITS);
}
