import { z } from 'zod';
import type { Memberships } from '../config/config.js';
import { groupKey, MEMBERSHIP_LASTS_MINUTES } from '../config/groups.js';
import type { PersonId } from './personal-desk.js';
import { platform } from './schemas/address.js';
import { checked, databaseNow, inMs, sql, TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';

// What the messengers have said about who is in which group. Only a gateway asks them.

/** A person is asked about again once the last question about them is this old. */
const ASK_AGAIN_AFTER_MS = 30_000;
const LONG_AGO = new Date(0);

const keyOf = ({ platform, id }: PersonId): { platform: string; userId: string } => ({ platform, userId: id });
const before = (now: Date, ms: number): Date => new Date(now.getTime() - ms);

const groupRow = z.object({ platform, id: z.string(), userIds: z.array(z.string()), answers: z.array(z.boolean()) });

/** The answers that are still in force. Each turn reads them, so they come as one row for each group. */
export async function readMemberships(store: Store): Promise<Memberships['groups']> {
  const rows = await checked(
    groupRow,
    store.run(sql`
    SELECT platform, group_id AS id, array_agg(user_id) AS "userIds", array_agg(is_member) AS answers FROM membership
    WHERE checked_at > ${inMs(-MEMBERSHIP_LASTS_MINUTES * 60_000)} GROUP BY platform, group_id`),
  );
  return new Map(
    rows.map((row) => [groupKey(row), new Map(row.userIds.map((id, index) => [id, row.answers[index] === true]))]),
  );
}

/** Notes that a person has written or pressed. Returns whether the messenger should be asked about these groups. */
export async function notePerson({ prisma }: Store, person: PersonId, groups: string[]): Promise<boolean> {
  const now = await databaseNow(prisma);
  const { askedAt, askedAbout } = await prisma.knownPerson.upsert({
    where: { platform_userId: keyOf(person) },
    create: { ...keyOf(person), seenAt: now, askedAt: LONG_AGO, askedAbout: [] },
    update: { seenAt: now },
  });
  return askedAt < before(now, ASK_AGAIN_AFTER_MS) || groups.some((group) => !askedAbout.includes(group));
}

/** Of the people who are due to be asked about, the one who has waited longest. */
export async function nextToCheck({ prisma }: Store, platform: string, groups: string[]): Promise<string | undefined> {
  const due = { askedAt: { lt: before(await databaseNow(prisma), ASK_AGAIN_AFTER_MS) } };
  const next = await prisma.knownPerson.findFirst({
    where: { platform, OR: [due, { NOT: { askedAbout: { hasEvery: groups } } }] },
    orderBy: { askedAt: 'asc' },
  });
  return next?.userId;
}

/** Stores what a messenger said. A group that it gave no answer for keeps its earlier one, until that runs out. */
export async function storeMemberships(
  { prisma }: Store,
  person: PersonId,
  askedAbout: string[],
  answers: ReadonlyMap<string, boolean>,
): Promise<void> {
  const key = keyOf(person);
  await prisma.$transaction(async (transaction) => {
    const now = await databaseNow(transaction);
    const { count } = await transaction.knownPerson.updateMany({ where: key, data: { askedAt: now, askedAbout } });
    // They have been erased meanwhile.
    if (count === 0) return;
    const unanswered = askedAbout.filter((group) => !answers.has(group));
    await transaction.membership.deleteMany({ where: { ...key, groupId: { notIn: unanswered } } });
    await transaction.membership.createMany({
      data: [...answers].map(([groupId, isMember]) => ({ ...key, groupId, isMember, checkedAt: now })),
    });
  }, TRANSACTION_LIMITS);
}

/** Puts a known person first in line, because their groups have changed. */
export async function markChanged({ prisma }: Store, person: PersonId): Promise<void> {
  await prisma.knownPerson.updateMany({ where: keyOf(person), data: { askedAt: LONG_AGO } });
}

/** Has the gateway ask about a person next, known or not. Returns false if it has just asked about these groups. */
export async function requestCheck(store: Store, person: PersonId, groups: string[]): Promise<boolean> {
  const isDue = await notePerson(store, person, groups);
  if (isDue) await markChanged(store, person);
  return isDue;
}

/** Forgets those who have not been seen for this long, and own no schedule. */
export async function forgetAbsent({ prisma }: Store, absentMs: number): Promise<void> {
  const seenAt = { lt: before(await databaseNow(prisma), absentMs) };
  for (const { platform, userId } of await prisma.knownPerson.findMany({ where: { seenAt } })) {
    if ((await prisma.schedule.count({ where: { platform, ownerId: userId } })) === 0)
      await prisma.knownPerson.deleteMany({ where: { platform, userId, seenAt } });
  }
}

export async function membershipsOf({ prisma }: Store, person: PersonId): Promise<object[]> {
  const select = { groupId: true, isMember: true, checkedAt: true };
  return prisma.membership.findMany({ where: keyOf(person), select, orderBy: { groupId: 'asc' } });
}
