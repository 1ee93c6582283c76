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

export async function childrenOf({ prisma }: Store, sessionId: string): Promise<string[]> {
  const rows = await prisma.$queryRaw<{ id: string }[]>`
    SELECT session_id AS id FROM inbox
    WHERE account = 'subagent' AND (platform, chat) IN (SELECT platform, chat FROM inbox WHERE session_id = ${sessionId})
      AND strpos(body, ${`"parent":{"sessionId":"${sessionId}"`}) > 0`;
  return rows.map((row) => row.id);
}

/** Sessions that have been silent since then, and in which nothing is running or waiting for a person. */
export async function sessionsIdleSince({ prisma }: Store, since: Date, limit: number): Promise<string[]> {
  const where = {
    activeAt: { lt: since },
    chat: { not: '' },
    dueAt: null,
    awaiting: null,
    reviews: { none: { decision: null } },
  };
  return (await prisma.session.findMany({ where, take: limit, select: { id: true } })).map(({ id }) => id);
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
    messages: messages.map(({ sessionId, messageId, kind, body }) => ({
      sessionId,
      messageId,
      kind,
      ...JSON.parse(body),
    })),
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

/** Removes the schedules of a person, or those made in a session. Gives the sessions in which they ran. */
export async function eraseSchedules({ prisma }: Store, of: PersonId | { sessionId: string }): Promise<string[]> {
  const where = 'platform' in of ? { platform: of.platform, ownerId: of.id } : { OR: [{ madeIn: of.sessionId }, of] };
  const rows = await prisma.schedule.findMany({ where, select: { sessionId: true } });
  await prisma.schedule.deleteMany({ where });
  return rows.map(({ sessionId }) => sessionId);
}

const NOBODY = JSON.stringify({
  asker: { person: { id: '', name: '' }, address: { platform: 'local', chat: '' }, dm: false },
  sentAt: '',
  text: '',
});

/** What a person has left outside the sessions that they took part in. */
export async function erasePersonalRest({ prisma }: Store, { platform, id }: PersonId): Promise<void> {
  await prisma.$transaction([
    prisma.inbox.updateMany({
      where: { platform, authorId: id, kind: 'handled' },
      data: { authorId: '', body: NOBODY },
    }),
    prisma.session.updateMany({ where: { platform, speaker: id }, data: { speaker: null } }),
    prisma.$executeRaw`DELETE FROM spend WHERE starts_with(account, ${`user ${platform}:${id} `})`,
  ]);
}

/**
 * Erases all that a session holds, in one transaction. Its row stays for a while, blank and with a new epoch, so that a
 * turn that is running can write nothing back, and so that a catch-up does not take its last messages for new ones.
 */
export function eraseSession({ prisma }: Store, id: string): Promise<void> {
  return prisma.$transaction(
    async (transaction) => {
      const [session] = await transaction.$queryRaw<{ lane: string }[]>`
        SELECT platform || ':' || chat || coalesce('/' || thread, '') AS lane, set_config('agate.erasing', 'on', true)
        FROM session WHERE id = ${id} FOR UPDATE`;
      if (!session) return;
      await transaction.$executeRaw`
        WITH replies AS (
          DELETE FROM outbox WHERE turn_id = ANY (ARRAY(SELECT DISTINCT turn_id FROM timeline WHERE session_id = ${id}))
        ),
        notices AS (DELETE FROM outbox WHERE turn_id IS NULL AND lane = ${session.lane}),
        timeline_rows AS (DELETE FROM timeline WHERE session_id = ${id}),
        evidence AS (DELETE FROM evidence WHERE session_id = ${id}),
        checkpoints AS (DELETE FROM checkpoint WHERE session_id = ${id}),
        receipts AS (DELETE FROM receipt WHERE session_id = ${id}),
        reviews AS (DELETE FROM review WHERE session_id = ${id}),
        files AS (DELETE FROM file WHERE session_id = ${id}),
        memories AS (DELETE FROM memory WHERE session_id = ${id}),
        exchanges AS (DELETE FROM exchange WHERE session_id = ${id}),
        unindexed AS (DELETE FROM unindexed WHERE session_id = ${id}),
        messages AS (
          DELETE FROM inbox WHERE session_id = ${id}
            AND (received_at < now() - ${REPLAY_WINDOW}::interval OR platform NOT IN ('slack', 'discord'))
          RETURNING seq
        ),
        recent AS (
          UPDATE inbox SET kind = 'handled', author_id = '', body = ${NOBODY}, ready = true, busy = false
          WHERE session_id = ${id} AND seq NOT IN (SELECT seq FROM messages)
        )
        UPDATE session SET
          chat = '', thread = NULL, speaker = NULL, opened_at = NULL, active_at = now(), taken = events, due_at = NULL,
          awaiting = NULL, epoch = epoch + 1, lease_until = NULL, claims = 0, activity = NULL, head = 0, base = 0
        WHERE id = ${id}`;
    },
    { maxWait: 30_000, timeout: 300_000 },
  );
}

/** Notices and the replies to commands belong to no turn. Once they have been sent, their rows only keep out repeats. */
export async function dropSpentRows({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`
    WITH notices AS (
      DELETE FROM outbox WHERE turn_id IS NULL AND state IN ('sent', 'failed') AND created_at < now() - interval '32 days'
    )
    DELETE FROM session WHERE chat = '' AND active_at < now() - ${REPLAY_WINDOW}::interval`;
}
