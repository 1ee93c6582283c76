import type { Prisma } from '../generated/client.js';
import type { InboxBody } from '../records.js';
import { databaseNow } from '../sql.js';
import type { Store } from '../store.js';

export interface SetAside {
  sessions: number;
  /** Sessions whose work was under way or waiting. */
  stopped: number;
  /** Replies and cards that had not been sent. */
  dropped: number;
  pausedSchedules: string[];
}

const UNSENT = JSON.stringify('It was unsent in a backup that has been restored.');

const BY_THE_RESTORE: Omit<InboxBody, 'sentAt'> = {
  asker: { person: { id: 'restore', name: 'a restore' }, address: { platform: 'local', chat: 'restore' }, dm: false },
  text: '',
  trigger: { kind: 'chat' },
};

const UNFINISHED: Prisma.SessionWhereInput = {
  OR: [
    { dueAt: { not: null } },
    { turns: { some: { state: { not: 'ended' } } } },
    { inbox: { some: { ready: false } } },
  ],
};

/** Puts a /stop in each session that has unfinished work. Gives how many there are. */
async function stopSessions(transaction: Prisma.TransactionClient, now: Date): Promise<number> {
  const body = JSON.stringify({ ...BY_THE_RESTORE, sentAt: now.toISOString() });
  const stop = { source: 'restore', authorId: '', kind: 'stop', body, ready: true, busy: false };
  const sessions = await transaction.session.findMany({ where: UNFINISHED });
  for (const { id, events, platform, chat } of sessions) {
    const seq = events + 1;
    await transaction.session.updateMany({
      where: { id },
      data: { events: seq, interrupt: seq, dueAt: now, leaseUntil: null, attempts: 0 },
    });
    await transaction.inbox.createMany({
      data: { ...stop, sessionId: id, seq, platform, chat, messageId: `${id} ${seq}` },
    });
  }
  await transaction.inbox.updateMany({ where: { ready: false }, data: { ready: true } });
  return sessions.length;
}

/**
 * Whatever was unfinished at the backup may have been finished since, so none of it goes on. Each such session gets a
 * /stop, which tells its asker and sends any effect in doubt to the desk.
 */
export function setAsideUnfinished({ prisma }: Store): Promise<SetAside> {
  return prisma.$transaction(
    async (transaction) => {
      const now = await databaseNow(transaction);
      const dropped = await transaction.outbox.updateMany({
        where: { state: { in: ['pending', 'sending'] } },
        data: { state: 'failed', problem: UNSENT },
      });
      await transaction.turn.updateMany({ where: { delivery: 'pending' }, data: { delivery: 'failed' } });
      const stopped = await stopSessions(transaction, now);
      const paused = await transaction.schedule.updateManyAndReturn({
        where: { nextAt: { lte: now }, paused: false },
        data: { paused: true },
        select: { id: true },
      });
      await transaction.gateway.updateMany({ data: { leaseUntil: now, restoredAt: now } });
      await transaction.consoleToken.deleteMany();
      await transaction.signIn.deleteMany();
      const sessions = await transaction.session.count({ where: { chat: { not: '' } } });
      return { sessions, stopped, dropped: dropped.count, pausedSchedules: paused.map(({ id }) => id) };
    },
    { maxWait: 30_000, timeout: 300_000 },
  );
}
