import type { Timing } from '../config/config.js';
import type { Address, Asker } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import { insertParts } from './outbox.js';
import type { InboxBody, NewPart } from './records.js';
import { type Sql, sql } from './sql.js';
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

const COLUMNS = sql`id, session_id AS "sessionId", source, definition, next_at AS "nextAt", paused, failures`;

async function read<T extends Schedule>({ prisma }: Store, query: Sql): Promise<(T & Schedule)[]> {
  const rows = await prisma.$queryRaw<(T & { definition: string })[]>(query);
  return rows.map((row) => ({ ...row, definition: JSON.parse(row.definition) }));
}

const ownedBy = ({ address, person }: Asker): Sql => sql`platform = ${address.platform} AND owner_id = ${person.id}`;

const insert = ({ id, source, definition, nextAt, madeIn }: NewSchedule): Sql => sql`
  INSERT INTO schedule (id, session_id, source, platform, owner_id, made_in, audience, definition, next_at)
  SELECT ${id}, ${derivedId('schedule', id)}, ${source}, ${definition.asker.address.platform},
    ${definition.asker.person.id}, ${madeIn?.sessionId ?? null}, ${madeIn?.audience ?? null},
    ${JSON.stringify(definition)}, ${nextAt}::timestamptz`;

export async function addSchedule({ prisma }: Store, schedule: NewSchedule): Promise<void> {
  await prisma.$executeRaw(insert(schedule));
}

/** Stores a schedule with its confirmation. Gives false, and does neither, if its owner has `limit` already. */
export async function addScheduleWithin(
  { prisma }: Store,
  limit: number,
  schedule: NewSchedule,
  confirmation: NewPart[],
): Promise<boolean> {
  const { asker } = schedule.definition;
  const [, added] = await prisma.$transaction([
    prisma.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('schedule'), hashtext(${asker.person.id}))`,
    prisma.$queryRaw<{ id: string }[]>`
      WITH added AS (
        ${insert(schedule)}
        WHERE ${limit} > (SELECT count(*) FROM schedule WHERE ${ownedBy(asker)} AND next_at IS NOT NULL)
        RETURNING id
      ), confirmed AS (${insertParts(confirmation, sql`SELECT FROM added`)})
      SELECT id FROM added`,
  ]);
  return added.length > 0;
}

/** Makes these the config's schedules. One that is unchanged keeps its next run, its failures and its pause. */
export async function replaceConfigured({ prisma }: Store, schedules: readonly NewSchedule[]): Promise<void> {
  await prisma.schedule.deleteMany({ where: { source: 'config', id: { notIn: schedules.map(({ id }) => id) } } });
  for (const schedule of schedules) {
    await prisma.$executeRaw`
      ${insert(schedule)}
      ON CONFLICT (id) DO UPDATE SET
        platform = excluded.platform, definition = excluded.definition, next_at = excluded.next_at,
        paused = false, failures = 0
      WHERE schedule.source = 'config' AND schedule.definition <> excluded.definition`;
  }
}

export const findSchedule = async (store: Store, id: string): Promise<Schedule | undefined> =>
  (await read(store, sql`SELECT ${COLUMNS} FROM schedule WHERE id = ${id}`))[0];

/** Those that have a run left, soonest first: all, or one person's that were made for these audiences. */
export function listSchedules(store: Store, of?: { owner: Asker; audiences: string[] }): Promise<Schedule[]> {
  const wanted = of ? sql`${ownedBy(of.owner)} AND audience = ANY (${of.audiences}::text[])` : sql`true`;
  return read(store, sql`SELECT ${COLUMNS} FROM schedule WHERE next_at IS NOT NULL AND ${wanted} ORDER BY next_at, id`);
}

/** Gives false if there is none, or if it is not this owner's. */
export async function removeSchedule({ prisma }: Store, id: string, owner?: Asker): Promise<boolean> {
  const mine = owner && { source: 'chat', platform: owner.address.platform, ownerId: owner.person.id };
  return (await prisma.schedule.deleteMany({ where: { id, ...mine } })).count > 0;
}

/** Gives false, and queues no notice, if it was paused already. */
export async function pauseSchedule({ prisma }: Store, id: string, notice: NewPart[] = []): Promise<boolean> {
  const rows = await prisma.$queryRaw<{ id: string }[]>`
    WITH halted AS (UPDATE schedule SET paused = true WHERE id = ${id} AND NOT paused RETURNING id),
    told AS (${insertParts(notice, sql`SELECT FROM halted`)})
    SELECT id FROM halted`;
  return rows.length > 0;
}

export async function resumeSchedule({ prisma }: Store, id: string, nextAt: Date): Promise<void> {
  await prisma.schedule.updateMany({ where: { id, paused: true }, data: { paused: false, failures: 0, nextAt } });
}

/** Counts one more run in a row that brought no answer, or starts the count again. */
export const countRun =
  (sessionId: string, hasFailed: boolean): Write =>
  (transaction) =>
    transaction.schedule.updateMany({ where: { sessionId }, data: { failures: hasFailed ? { increment: 1 } : 0 } });

/** Those whose time has come or that have failed too often, but none whose last run has yet to end. */
export const dueSchedules = (store: Store, maxFailures: number, limit: number): Promise<DueSchedule[]> =>
  read<DueSchedule>(
    store,
    sql`
      SELECT ${COLUMNS}, now() FROM schedule
      WHERE NOT paused AND next_at IS NOT NULL AND (next_at <= now() OR failures >= ${maxFailures})
        AND NOT EXISTS (SELECT FROM session WHERE session.id = schedule.session_id AND due_at IS NOT NULL)
        AND NOT EXISTS (SELECT FROM turn WHERE turn.session_id = schedule.session_id AND state <> 'ended')
      ORDER BY next_at LIMIT ${limit}`,
  );

/**
 * Moves a schedule on and stores its occurrence in the inbox, both or neither. Of all who try for one occurrence, only
 * one is given true.
 */
export async function storeOccurrence(
  { prisma }: Store,
  { id, sessionId, nextAt: dueAt }: DueSchedule,
  body: InboxBody,
  nextAt: Date | null,
): Promise<boolean> {
  const { address, person } = body.asker;
  const stored = await prisma.$executeRaw`
    WITH moved AS (
      UPDATE schedule SET next_at = ${nextAt}::timestamptz
      WHERE id = ${id} AND next_at = ${dueAt}::timestamptz AND NOT paused RETURNING id
    ), target AS (
      INSERT INTO session (id, platform, chat, thread, events, due_at)
      SELECT ${sessionId}, ${address.platform}, ${address.chat}, ${address.thread ?? null}, 1, now() FROM moved
      ON CONFLICT (id) DO UPDATE SET
        platform = excluded.platform, chat = excluded.chat, thread = excluded.thread,
        active_at = now(), events = session.events + 1, due_at = coalesce(session.due_at, now())
      RETURNING events
    )
    INSERT INTO inbox (session_id, seq, platform, source, chat, message_id, author_id, kind, trigger, body, ready, busy)
    SELECT ${sessionId}, events, ${address.platform}, 'schedule', ${address.chat}, ${`${id} ${dueAt.toISOString()}`},
      ${person.id}, 'message', 'schedule', ${JSON.stringify(body)}, true, false
    FROM target
    ON CONFLICT (platform, source, chat, message_id) DO NOTHING`;
  return stored > 0;
}

/** The sessions in which a schedule has a run under way or waiting that will post to one of these conversations. */
export async function scheduledRunsAt({ prisma }: Store, addresses: readonly Address[]): Promise<string[]> {
  const OR = addresses.map(({ platform, chat, thread = null }) => ({ platform, chat, thread }));
  const due = await prisma.session.findMany({
    where: { OR, dueAt: { not: null }, inbox: { some: { trigger: 'schedule' } } },
    select: { id: true },
  });
  const open = await prisma.turn.findMany({
    where: { OR, state: { not: 'ended' }, trigger: 'schedule' },
    select: { sessionId: true },
  });
  return [...new Set([...due.map(({ id }) => id), ...open.map(({ sessionId }) => sessionId)])];
}
