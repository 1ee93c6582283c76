import { entryFromTrigger } from '../core/entry.js';
import { parseInboxBody } from './records.js';
import { type Sql, sql } from './sql.js';
import type { Store } from './store.js';

// Finding, reading and erasing what is stored about a person or a session.

export interface PersonId {
  platform: string;
  id: string;
}

/** A messenger may offer a message again for this long, so its id has to be remembered. */
const REPLAY_WINDOW = '2 days';

export async function sessionsOfPerson({ prisma }: Store, { platform, id }: PersonId): Promise<string[]> {
  const rows = await prisma.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT session_id AS id FROM inbox WHERE platform = ${platform} AND author_id = ${id} AND kind <> 'handled'`;
  return rows.map((row) => row.id);
}

const spendOf = ({ platform, id }: PersonId): Sql => sql`starts_with(budget_key, ${`user ${platform}:${id} `})`;

export async function hasRowsOf({ prisma }: Store, person: PersonId): Promise<boolean> {
  const { platform, id } = person;
  const rows = await prisma.$queryRaw<unknown[]>`
    SELECT 1 FROM inbox WHERE platform = ${platform} AND author_id = ${id}
    UNION ALL SELECT 1 FROM memory WHERE platform = ${platform} AND author_id = ${id}
    UNION ALL SELECT 1 FROM schedule WHERE platform = ${platform} AND owner_id = ${id}
    UNION ALL SELECT 1 FROM session WHERE platform = ${platform} AND speaker = ${id}
    UNION ALL SELECT 1 FROM spend WHERE ${spendOf(person)}
    LIMIT 1`;
  return rows.length > 0;
}

export async function parentSessionOf({ prisma }: Store, id: string): Promise<string | undefined> {
  return (await prisma.session.findUnique({ where: { id }, select: { parentId: true } }))?.parentId ?? undefined;
}

/** Silent since then, with nothing running and nothing waiting for a person, in it or in its sub-agents. */
const isIdleSince = (since: Date): Sql => sql`
  active_at < ${since} AND chat <> '' AND parent_id IS NULL AND due_at IS NULL
  AND NOT EXISTS (SELECT FROM turn WHERE session_id = session.id AND state <> 'ended') AND NOT EXISTS (
    SELECT FROM review JOIN session AS asking ON asking.id = review.session_id
    WHERE decision IS NULL AND session.id IN (asking.id, asking.parent_id)
  )`;

export async function sessionsIdleSince({ prisma }: Store, since: Date, limit: number): Promise<string[]> {
  const rows = await prisma.$queryRaw<
    { id: string }[]
  >`SELECT id FROM session WHERE ${isIdleSince(since)} LIMIT ${limit}`;
  return rows.map(({ id }) => id);
}

export interface Holdings {
  messages: object[];
  memories: object[];
  schedules: object[];
}

/** One session's rows, or one person's in all sessions. */
export async function holdingsOf({ prisma }: Store, of: PersonId | { sessionId: string }): Promise<Holdings> {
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
    messages: messages.map(({ sessionId, messageId, kind, body: json }) => {
      const body = parseInboxBody(json);
      return { sessionId, messageId, kind, ...body, entry: entryFromTrigger(body.trigger) };
    }),
    memories: memories.map(({ id, audience, at, body }) => ({ id, audience, at, content: JSON.parse(body) })),
    schedules: schedules.map(({ id, nextAt, paused, definition }) => ({
      id,
      nextAt,
      paused,
      ...JSON.parse(definition),
    })),
  };
}

export async function fileIdsOf({ prisma }: Store, sessionId: string): Promise<string[]> {
  return (await prisma.file.findMany({ where: { sessionId }, select: { id: true } })).map(({ id }) => id);
}

/** The files of a terminal's session that no other has. An id comes from the content, so two may share a saved copy. */
export async function ownTerminalFileIds({ prisma }: Store, sessionId: string): Promise<string[]> {
  const rows = await prisma.$queryRaw<{ id: string }[]>`
    SELECT own.id FROM file AS own JOIN session ON session.id = own.session_id
    WHERE session.id = ${sessionId} AND session.platform = 'local' AND NOT EXISTS (
      SELECT FROM file JOIN session AS other ON other.id = file.session_id
      WHERE file.id = own.id AND other.id <> session.id AND other.platform = 'local' AND other.parent_id IS NULL
    )`;
  return rows.map(({ id }) => id);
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

/** What a person has left outside the sessions that they took part in. */
export async function erasePersonalRest({ prisma }: Store, { platform, id }: PersonId): Promise<void> {
  await prisma.$transaction([
    prisma.inbox.updateMany({
      where: { platform, authorId: id, kind: 'handled' },
      data: { authorId: '', body: BLANK_BODY },
    }),
    prisma.session.updateMany({ where: { platform, speaker: id }, data: { speaker: null } }),
    prisma.$executeRaw`DELETE FROM spend WHERE ${spendOf({ platform, id })}`,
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
      const lock = (which: Sql): Promise<{ id: string; conversationKey: string }[]> => transaction.$queryRaw`
        SELECT id, platform || ':' || chat || coalesce('/' || thread, '') AS "conversationKey",
          set_config('agate.erasing', 'on', true)
        FROM session WHERE ${which} FOR UPDATE`;
      // Children first, in the order in which a child's commit takes them.
      const children = await lock(sql`parent_id = ${id}`);
      const [session] = await lock(sql`id = ${id} AND ${ifIdleSince ? isIdleSince(ifIdleSince) : sql`true`}`);
      if (!session) return;
      await alongside();
      for (const each of [...children, session]) await transaction.$executeRaw(wipe(each, replaying));
    },
    { maxWait: 30_000, timeout: 300_000 },
  );
}

const wipe = ({ id, conversationKey }: { id: string; conversationKey: string }, replaying: string[]): Sql => sql`
  WITH replies AS (
    DELETE FROM outbox WHERE turn_id = ANY (ARRAY(
      SELECT id FROM turn WHERE session_id = ${id} UNION SELECT turn_id FROM timeline WHERE session_id = ${id}
    ))
  ),
  notices AS (DELETE FROM outbox WHERE turn_id IS NULL AND conversation_key = ${conversationKey}),
  timeline_rows AS (DELETE FROM timeline WHERE session_id = ${id}),
  evidence AS (DELETE FROM evidence WHERE session_id = ${id}),
  checkpoints AS (DELETE FROM checkpoint WHERE session_id = ${id}),
  receipts AS (DELETE FROM receipt WHERE session_id = ${id}),
  reviews AS (DELETE FROM review WHERE session_id = ${id}),
  files AS (DELETE FROM file WHERE session_id = ${id}),
  turns AS (DELETE FROM turn WHERE session_id = ${id} RETURNING id),
  memories AS (DELETE FROM memory WHERE session_id = ${id} OR forgotten_in = ANY (ARRAY(SELECT id FROM turns))),
  finished_schedules AS (DELETE FROM schedule WHERE session_id = ${id} AND next_at IS NULL AND source <> 'config'),
  exchanges AS (DELETE FROM exchange WHERE session_id = ${id}),
  messages AS (
    DELETE FROM inbox WHERE session_id = ${id}
      AND (received_at < now() - ${REPLAY_WINDOW}::interval OR platform <> ALL (${replaying}::text[]))
    RETURNING seq
  ),
  recent AS (
    UPDATE inbox SET kind = 'handled', author_id = '', body = ${BLANK_BODY}, ready = true, busy = false
    WHERE session_id = ${id} AND seq NOT IN (SELECT seq FROM messages)
  )
  UPDATE session SET
    chat = '', thread = NULL, speaker = NULL, opened_at = NULL, active_at = now(), taken = events, due_at = NULL,
    deferred = '{}', epoch = epoch + 1, lease_until = NULL, attempts = 0, activity = NULL, head = 0, base = 0
  WHERE id = ${id}`;

/** Notices and the replies to commands belong to no turn. Once they have been sent, their rows only keep out repeats. */
export async function dropSpentRows({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`
    WITH notices AS (
      DELETE FROM outbox WHERE turn_id IS NULL AND state IN ('sent', 'failed') AND created_at < now() - interval '32 days'
    )
    DELETE FROM session WHERE chat = '' AND active_at < now() - ${REPLAY_WINDOW}::interval`;
}
