import { z } from 'zod';
import type { Timing } from '../config/config.js';
import type { Address, Asker } from '../core/address.js';
import { addressKey } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import type { Prisma, Schedule as ScheduleRow } from './generated/client.js';
import { readEach } from './json-column.js';
import { queuePartsIn } from './outbox.js';
import type { InboxBody, NewPart } from './records.js';
import { parseDefinition, scheduleSource } from './schemas/schedules.js';
import { idRow, queryRows, sql, TRANSACTION_LIMITS } from './sql.js';
import type { Store, Write } from './store.js';

/** A JSON column: add optional fields, and change nothing else without a migration. */
export interface Definition {
  timing: Timing;
  zone: string;
  prompt: string;
  /** Its owner, and where its answers go. */
  asker: Asker & { address: Address };
  /** Set only by the operator. Otherwise the owner's binding decides, at each run. */
  agent?: string;
}

export interface NewSchedule {
  id: string;
  source: 'chat' | 'cli' | 'config';
  definition: Definition;
  nextAt: Date | null;
  madeIn?: { sessionId: string; audience: string };
}

export interface Schedule extends Omit<NewSchedule, 'madeIn'> {
  sessionId: string;
  paused: boolean;
  failures: number;
}

export interface DueSchedule extends Schedule {
  nextAt: Date;
  /** By the database's clock. */
  now: Date;
}

const dueRow = z.object({
  id: z.string(),
  sessionId: z.string(),
  source: z.string(),
  definition: z.string(),
  nextAt: z.date(),
  paused: z.boolean(),
  failures: z.number(),
  now: z.date(),
});

function toSchedule(row: Pick<ScheduleRow, keyof Schedule>): Schedule {
  const { id, sessionId, source, definition, nextAt, paused, failures } = row;
  return {
    id,
    sessionId,
    source: scheduleSource.parse(source),
    definition: parseDefinition(definition),
    nextAt,
    paused,
    failures,
  };
}

const ownedBy = ({ address, person }: Asker): { platform: string; ownerId: string } => ({
  platform: address.platform,
  ownerId: person.id,
});

const toRow = ({ id, source, definition, nextAt, madeIn }: NewSchedule): Prisma.ScheduleCreateManyInput => ({
  id,
  sessionId: derivedId('schedule', id),
  source,
  ...ownedBy(definition.asker),
  madeIn: madeIn?.sessionId,
  audience: madeIn?.audience,
  definition: JSON.stringify(definition),
  nextAt,
});

export async function addSchedule({ prisma }: Store, schedule: NewSchedule): Promise<void> {
  await prisma.schedule.create({ data: toRow(schedule) });
}

/** Stores a schedule with its confirmation. Gives false, and does neither, if its owner has `limit` already. */
export async function addScheduleWithin(
  { prisma }: Store,
  limit: number,
  schedule: NewSchedule,
  confirmation: NewPart[],
): Promise<boolean> {
  const { asker } = schedule.definition;
  return prisma.$transaction(async (transaction) => {
    await transaction.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('schedule'), hashtext(${asker.person.id}))`;
    if ((await transaction.schedule.count({ where: { ...ownedBy(asker), nextAt: { not: null } } })) >= limit)
      return false;
    await transaction.schedule.create({ data: toRow(schedule) });
    await queuePartsIn(transaction, confirmation);
    return true;
  }, TRANSACTION_LIMITS);
}

/** Makes these the config's schedules. One that is unchanged keeps its next run, its failures and its pause. */
export async function replaceConfigured({ prisma }: Store, schedules: readonly NewSchedule[]): Promise<void> {
  await prisma.schedule.deleteMany({ where: { source: 'config', id: { notIn: schedules.map(({ id }) => id) } } });
  for (const data of schedules.map(toRow)) {
    const { id, platform, definition, nextAt } = data;
    await prisma.schedule.createMany({ data, skipDuplicates: true });
    await prisma.schedule.updateMany({
      where: { id, source: 'config', definition: { not: definition } },
      data: { platform, definition, nextAt, paused: false, failures: 0 },
    });
  }
}

export async function findSchedule({ prisma }: Store, id: string): Promise<Schedule | undefined> {
  const row = await prisma.schedule.findUnique({ where: { id } });
  return row ? toSchedule(row) : undefined;
}

/** Those that have a run left, soonest first: all, or one person's that were made for these audiences. */
export async function listSchedules(
  { prisma, log }: Store,
  of?: { owner: Asker; audiences: string[] },
): Promise<Schedule[]> {
  const rows = await prisma.schedule.findMany({
    where: { nextAt: { not: null }, ...(of && { ...ownedBy(of.owner), audience: { in: of.audiences } }) },
    orderBy: [{ nextAt: 'asc' }, { id: 'asc' }],
  });
  return readEach(log, rows, toSchedule).values;
}

/** Gives false if there is none, or if it is not this owner's. */
export async function removeSchedule({ prisma }: Store, id: string, owner?: Asker): Promise<boolean> {
  const mine = owner && { source: 'chat', ...ownedBy(owner) };
  return (await prisma.schedule.deleteMany({ where: { id, ...mine } })).count > 0;
}

/** Gives false, and queues no notice, if it was paused already. */
export async function pauseSchedule({ prisma }: Store, id: string, notice: NewPart[] = []): Promise<boolean> {
  return prisma.$transaction(async (transaction) => {
    const { count } = await transaction.schedule.updateMany({ where: { id, paused: false }, data: { paused: true } });
    if (count > 0) await queuePartsIn(transaction, notice);
    return count > 0;
  }, TRANSACTION_LIMITS);
}

export async function resumeSchedule({ prisma }: Store, id: string, nextAt: Date): Promise<void> {
  await prisma.schedule.updateMany({ where: { id, paused: true }, data: { paused: false, failures: 0, nextAt } });
}

/** Counts one more run in a row that brought no answer, or starts the count again. */
export const countRun =
  (sessionId: string, hasFailed: boolean): Write =>
  (transaction) =>
    transaction.schedule.updateMany({ where: { sessionId }, data: { failures: hasFailed ? { increment: 1 } : 0 } });

/**
 * Those whose time has come or that have failed too often, but none whose last run has yet to end. One that is
 * unreadable is paused. The ids in `last` come after all others, in their own order. Prisma cannot join a schedule to
 * its session, which has no row until the first run.
 */
export async function dueSchedules(
  store: Store,
  maxFailures: number,
  limit: number,
  last: string[] = [],
): Promise<DueSchedule[]> {
  const rows = await queryRows(
    store.prisma,
    dueRow,
    sql`
      SELECT id, session_id AS "sessionId", source, definition, next_at AS "nextAt", paused, failures, now() FROM schedule
      LEFT JOIN unnest(${last}::text[]) WITH ORDINALITY AS behind (id, place) USING (id)
      WHERE NOT paused AND next_at IS NOT NULL AND (next_at <= now() OR failures >= ${maxFailures})
        AND NOT EXISTS (SELECT FROM session WHERE session.id = schedule.session_id AND due_at IS NOT NULL)
        AND NOT EXISTS (SELECT FROM turn WHERE turn.session_id = schedule.session_id AND state <> 'ended')
      ORDER BY place NULLS FIRST, next_at LIMIT ${limit}`,
  );
  const { values, unreadable } = readEach(store.log, rows, (row) => ({
    ...toSchedule(row),
    nextAt: row.nextAt,
    now: row.now,
  }));
  for (const { id } of unreadable) await pauseSchedule(store, id);
  return values;
}

/**
 * Moves a schedule on and stores its occurrence in the inbox, both or neither. Of all who try for one occurrence, only
 * one is given true.
 */
export async function storeOccurrence(
  { prisma }: Store,
  { id, sessionId, nextAt: dueAt, now }: DueSchedule,
  body: InboxBody,
  nextAt: Date | null,
): Promise<boolean> {
  const { address, person } = body.asker;
  const { platform, chat, thread = null } = address;
  return prisma.$transaction(async (transaction) => {
    const moved = await transaction.schedule.updateMany({
      where: { id, nextAt: dueAt, paused: false },
      data: { nextAt },
    });
    if (moved.count === 0) return false;
    const session = { platform, chat, thread, activeAt: now, dueAt: now };
    const { events: seq } = await transaction.session.upsert({
      where: { id: sessionId },
      create: { id: sessionId, ...session, events: 1 },
      update: { ...session, events: { increment: 1 } },
      select: { events: true },
    });
    const stored = await transaction.inbox.createMany({
      data: {
        sessionId,
        seq,
        platform,
        source: 'schedule',
        chat,
        messageId: `${id} ${dueAt.toISOString()}`,
        authorId: person.id,
        kind: 'message',
        trigger: 'schedule',
        body: JSON.stringify(body),
        ready: true,
        busy: false,
        receivedAt: now,
      },
      skipDuplicates: true,
    });
    return stored.count > 0;
  }, TRANSACTION_LIMITS);
}

/** The sessions in which a schedule has a run under way or waiting that will post to one of these conversations. */
export async function scheduledRunsAt({ prisma }: Store, addresses: readonly Address[]): Promise<string[]> {
  // Prisma casts an enum's value at run time, which keeps Postgres from using the index of open turns.
  const rows = await queryRows(
    prisma,
    idRow,
    sql`
    SELECT id FROM session
    WHERE id IN (SELECT id FROM session WHERE due_at IS NOT NULL UNION SELECT session_id FROM turn WHERE state <> 'ended')
      AND concat(platform, ':', chat, '/' || thread) = ANY (${addresses.map(addressKey)}::text[])
      AND EXISTS (SELECT FROM inbox WHERE session_id = session.id AND trigger = 'schedule')`,
  );
  return rows.map(({ id }) => id);
}
