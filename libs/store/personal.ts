import { z } from 'zod';
import { entryFromTrigger } from '../core/entry.js';
import { principalKeyOf } from '../core/principal.js';
import type { Prisma } from './generated/client.js';
import { readEach } from './json-column.js';
import type { PersonId } from './personal-desk.js';
import { place } from './schemas/address.js';
import { parseInboxBody } from './schemas/inbox.js';
import { parseMemory } from './schemas/memory.js';
import { parseDefinition } from './schemas/schedules.js';
import { dropDeadReservations } from './spend.js';
import { databaseNow, queryRows, type Sql, sql } from './sql.js';
import type { Store } from './store.js';

// Finding, reading and erasing what is stored about a person or a session.

export type { PersonId };

const DAY_MS = 86_400_000;
/** A messenger may offer a message again for this long, so its id has to be remembered. */
const REPLAY_WINDOW_MS = 2 * DAY_MS;
const KEEP_NOTICES_MS = 32 * DAY_MS;
/** A statement takes a limited number of parameters. */
const IDS_PER_STATEMENT = 10_000;

const before = (time: Date, ms: number): { lt: Date } => ({ lt: new Date(time.getTime() - ms) });

export async function sessionsOfPerson({ prisma }: Store, { platform, id }: PersonId): Promise<string[]> {
  // A command leaves nothing in a session's history, and may have been given to another person's scheduled run.
  const where = { platform, authorId: id, kind: { in: ['message', 'context'] } };
  return (await prisma.inbox.groupBy({ by: 'sessionId', where })).map(({ sessionId }) => sessionId);
}

const keyOf = ({ platform, id }: PersonId): string =>
  platform === 'oidc'
    ? `oidc:${id}`
    : principalKeyOf({ person: { id, name: '' }, address: place.parse({ platform, chat: '' }), dm: false });

/** Prisma passes `startsWith` to LIKE as it is, so the wildcards in an id are escaped. */
const spendOf = (person: PersonId): Prisma.SpendWhereInput => ({
  budgetKey: { startsWith: `user ${keyOf(person)} `.replace(/[\\%_]/g, '\\$&') },
});

export async function hasRowsOf({ prisma }: Store, person: PersonId): Promise<boolean> {
  const { platform, id } = person;
  const counts = await prisma.$transaction([
    prisma.inbox.count({ where: { platform, authorId: id } }),
    prisma.memory.count({ where: { platform, authorId: id } }),
    prisma.schedule.count({ where: { platform, ownerId: id } }),
    prisma.session.count({ where: { platform, speaker: id } }),
    prisma.spend.count({ where: spendOf(person) }),
    prisma.knownPerson.count({ where: { platform, userId: id } }),
  ]);
  return counts.some((count) => count > 0);
}

export async function parentSessionOf({ prisma }: Store, id: string): Promise<string | undefined> {
  return (await prisma.session.findUnique({ where: { id }, select: { parentId: true } }))?.parentId ?? undefined;
}

/** Silent since then, with nothing running and nothing waiting for a person, in it or in its sub-agents. */
async function idleSince(client: Prisma.TransactionClient, since: Date): Promise<Prisma.SessionWhereInput> {
  const askingChildren = await client.session.findMany({
    where: { parentId: { not: null }, reviews: { some: { decision: null } } },
    select: { parentId: true },
  });
  return {
    id: { notIn: askingChildren.flatMap(({ parentId }) => parentId ?? []) },
    activeAt: { lt: since },
    chat: { not: '' },
    parentId: null,
    dueAt: null,
    turns: { none: { state: { not: 'ended' } } },
    reviews: { none: { decision: null } },
  };
}

export async function sessionsIdleSince(
  { prisma }: Store,
  since: Date,
  limit: number,
  except: string[],
): Promise<string[]> {
  const where = { AND: [await idleSince(prisma, since), { id: { notIn: except } }] };
  return (await prisma.session.findMany({ where, select: { id: true }, take: limit })).map(({ id }) => id);
}

export interface Holdings {
  messages: object[];
  memories: object[];
  schedules: object[];
}

/** One session's rows, or one person's in all sessions. */
export async function holdingsOf({ prisma, log }: Store, of: PersonId | { sessionId: string }): Promise<Holdings> {
  const isPerson = 'platform' in of;
  const where = isPerson ? { platform: of.platform, authorId: of.id } : of;
  const messages = await prisma.inbox.findMany({
    where: { ...where, kind: { not: 'handled' } },
    orderBy: [{ receivedAt: 'asc' }, { seq: 'asc' }],
  });
  const memories = await prisma.memory.findMany({ where, orderBy: { at: 'asc' } });
  const schedules = await prisma.schedule.findMany({
    where: isPerson ? { platform: of.platform, ownerId: of.id } : { madeIn: of.sessionId },
  });
  return {
    messages: readEach(log, messages, ({ sessionId, messageId, kind, body: json }) => {
      const body = parseInboxBody(json);
      return { sessionId, messageId, kind, ...body, entry: entryFromTrigger(body.trigger) };
    }).values,
    memories: readEach(log, memories, ({ id, audience, at, body }) => ({
      id,
      audience,
      at,
      content: parseMemory(body),
    })).values,
    schedules: readEach(log, schedules, ({ id, nextAt, paused, definition }) => ({
      id,
      nextAt,
      paused,
      ...parseDefinition(definition),
    })).values,
  };
}

export async function fileIdsOf({ prisma }: Store, sessionId: string): Promise<string[]> {
  return (await prisma.file.findMany({ where: { sessionId }, select: { id: true } })).map(({ id }) => id);
}

/** The files of a terminal's session that no other has. An id comes from the content, so two may share a saved copy. */
export async function ownTerminalFileIds({ prisma }: Store, sessionId: string): Promise<string[]> {
  const idsOf = async (where: Prisma.FileWhereInput): Promise<string[]> =>
    (await prisma.file.findMany({ where, select: { id: true } })).map(({ id }) => id);
  const own = await idsOf({ sessionId, session: { platform: 'local' } });
  if (own.length === 0) return [];
  const others = new Set(await idsOf({ session: { platform: 'local', parentId: null, id: { not: sessionId } } }));
  return own.filter((id) => !others.has(id));
}

/** Removes the schedules of a person, or those made in a session. Gives the sessions in which they ran. */
export async function eraseSchedules({ prisma }: Store, of: PersonId | { sessionId: string }): Promise<string[]> {
  const where = 'platform' in of ? { platform: of.platform, ownerId: of.id } : { OR: [{ madeIn: of.sessionId }, of] };
  const rows = await prisma.schedule.findMany({ where, select: { sessionId: true } });
  await prisma.schedule.deleteMany({ where });
  return rows.map(({ sessionId }) => sessionId);
}

const BLANK_BODY = JSON.stringify({
  asker: { person: { id: '', name: '' }, address: { platform: 'local', chat: '' }, dm: false },
  sentAt: '',
  text: '',
});

const BLANK_SESSION: Prisma.SessionUpdateManyMutationInput = {
  chat: '',
  thread: null,
  speaker: null,
  principal: null,
  openedAt: null,
  dueAt: null,
  deferred: [],
  leaseUntil: null,
  attempts: 0,
  activity: null,
  head: 0,
  base: 0,
};

/** What a person has left outside the sessions that they took part in. */
export async function erasePersonalRest(store: Store, { platform, id }: PersonId): Promise<void> {
  const { prisma } = store;
  // Booked later, what these owe would bring the person's budget back.
  await dropDeadReservations(store);
  await prisma.$transaction([
    prisma.inbox.updateMany({
      where: { platform, authorId: id, kind: { in: ['handled', 'stop', 'new'] } },
      data: { kind: 'handled', authorId: '', body: BLANK_BODY },
    }),
    prisma.session.updateMany({ where: { platform, speaker: id }, data: { speaker: null } }),
    prisma.session.updateMany({ where: { principal: keyOf({ platform, id }) }, data: { principal: null } }),
    prisma.spend.deleteMany({ where: spendOf({ platform, id }) }),
    prisma.knownPerson.deleteMany({ where: { platform, userId: id } }),
  ]);
}

export interface Erasure {
  /** Checked again under the lock, since a message may have come meanwhile. */
  ifIdleSince?: Date;
  /** The messengers that may offer an old message again, whose recent ids therefore have to be remembered. */
  replaying: string[];
  /** Removes what is kept outside the database. If it fails, the rows stay, and the erasure can be run again. */
  alongside(): Promise<void>;
}

/**
 * Erases all that a session and its sub-agents hold, in one transaction. Each row stays for a while, blank and with a
 * new epoch, so that a running turn can write nothing back, and a catch-up does not take its messages for new ones.
 */
export function eraseSession(
  { prisma }: Store,
  id: string,
  { ifIdleSince, replaying, alongside }: Erasure,
): Promise<void> {
  return prisma.$transaction(
    async (transaction) => {
      // Children first, in the order in which a child's commit takes them.
      const children = await lockForErasure(transaction, sql`parent_id = ${id}`);
      const [session] = await lockForErasure(transaction, sql`id = ${id}`);
      if (!session) return;
      if (ifIdleSince) {
        const where = { AND: [{ id }, await idleSince(transaction, ifIdleSince)] };
        if ((await transaction.session.count({ where })) === 0) return;
      }
      await alongside();
      for (const each of [...children, session]) await wipe(transaction, each, replaying);
      // A reviewer has kept these on purpose, so they outlast the retention period.
      if (!ifIdleSince) await transaction.verifiedAnswer.deleteMany({ where: { sessionId: id } });
    },
    { maxWait: 30_000, timeout: 300_000 },
  );
}

const lockedRow = z.object({ id: z.string(), conversationKey: z.string(), events: z.number(), now: z.date() });
type LockedSession = z.infer<typeof lockedRow>;

/** Locks sessions, and lets this transaction delete from the timeline, which is otherwise append-only. */
const lockForErasure = (transaction: Prisma.TransactionClient, which: Sql): Promise<LockedSession[]> =>
  queryRows(
    transaction,
    lockedRow,
    sql`
    SELECT id, platform || ':' || chat || coalesce('/' || thread, '') AS "conversationKey", events, now(),
      set_config('agate.erasing', 'on', true)
    FROM session WHERE ${which} FOR UPDATE`,
  );

async function wipe(
  transaction: Prisma.TransactionClient,
  { id: sessionId, conversationKey, events, now }: LockedSession,
  replaying: string[],
): Promise<void> {
  const where = { sessionId };
  const turns = await transaction.turn.findMany({ where, select: { id: true } });
  const logged = await transaction.timeline.groupBy({ by: 'turnId', where });
  const turnIds = [...new Set([...turns.map(({ id }) => id), ...logged.map(({ turnId }) => turnId)])];
  for (let start = 0; start < turnIds.length; start += IDS_PER_STATEMENT) {
    const some = { in: turnIds.slice(start, start + IDS_PER_STATEMENT) };
    await transaction.outbox.deleteMany({ where: { turnId: some } });
    await transaction.memory.deleteMany({ where: { forgottenIn: some } });
  }
  await transaction.outbox.deleteMany({ where: { turnId: null, conversationKey } });
  await transaction.timeline.deleteMany({ where });
  await transaction.evidence.deleteMany({ where });
  await transaction.checkpoint.deleteMany({ where });
  await transaction.receipt.deleteMany({ where });
  await transaction.reservation.deleteMany({ where });
  await transaction.review.deleteMany({ where });
  await transaction.file.deleteMany({ where });
  await transaction.turn.deleteMany({ where });
  await transaction.memory.deleteMany({ where });
  await transaction.exchange.deleteMany({ where });
  await transaction.passageMark.deleteMany({ where });
  await transaction.lookup.deleteMany({ where });
  await transaction.ballot.deleteMany({ where });
  await transaction.threadPost.deleteMany({ where });
  await transaction.schedule.deleteMany({ where: { sessionId, nextAt: null, source: { not: 'config' } } });
  await transaction.inbox.deleteMany({
    where: { sessionId, OR: [{ receivedAt: before(now, REPLAY_WINDOW_MS) }, { platform: { notIn: replaying } }] },
  });
  await transaction.inbox.updateMany({
    where,
    data: { kind: 'handled', authorId: '', body: BLANK_BODY, ready: true, busy: false, gathersUntil: null },
  });
  await transaction.session.updateMany({
    where: { id: sessionId },
    data: { ...BLANK_SESSION, activeAt: now, taken: events, epoch: { increment: 1 } },
  });
}

/** Notices and the replies to commands belong to no turn. Once they have been sent, their rows only keep out repeats. */
export async function dropSpentRows({ prisma }: Store): Promise<void> {
  const now = await databaseNow(prisma);
  await prisma.outbox.deleteMany({
    where: { turnId: null, state: { in: ['sent', 'failed'] }, createdAt: before(now, KEEP_NOTICES_MS) },
  });
  await prisma.session.deleteMany({ where: { chat: '', activeAt: before(now, REPLAY_WINDOW_MS) } });
}
