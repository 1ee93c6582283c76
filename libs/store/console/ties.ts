import { codeOf } from '../../core/errors.js';
import type { Prisma } from '../generated/client.js';
import type { PersonId } from '../personal-desk.js';
import { platform } from '../schemas/address.js';
import type { ChatViewer, Identity } from '../schemas/viewer.js';
import { databaseNow } from '../sql.js';
import type { Store } from '../store.js';
import { dropIdentities } from './access.js';

/** A chat account and a company identity that one person has shown to be theirs. Each has at most one tie. */
export interface Tie {
  account: ChatViewer;
  identity: Identity;
  /** When it was made, or last signed someone in. */
  usedAt: Date;
}

const UNIQUE_VIOLATION = 'P2002';

async function tiesWhere({ prisma }: Store, where: Prisma.TieWhereInput): Promise<Tie[]> {
  const rows = await prisma.tie.findMany({ where, orderBy: [{ userName: 'asc' }, { userId: 'asc' }] });
  return rows.map(({ issuer, subject, name, email, usedAt, ...row }) => ({
    account: { via: platform.parse(row.platform), id: row.userId, name: row.userName },
    identity: { issuer, subject, name, email: email ?? undefined },
    usedAt,
  }));
}

/** A person is named by their chat account, or by their email as `oidc`. */
const ofPerson = ({ platform, id }: PersonId): Prisma.TieWhereInput =>
  platform === 'oidc' ? { email: id } : { platform, userId: id };

export const allTies = (store: Store): Promise<Tie[]> => tiesWhere(store, {});

export const tiesOf = (store: Store, person: PersonId): Promise<Tie[]> => tiesWhere(store, ofPerson(person));

export const findTie = async (store: Store, { issuer, subject }: Identity): Promise<Tie | undefined> =>
  (await tiesWhere(store, { issuer, subject }))[0];

/** Replaces the account's earlier tie. Returns false if the identity is tied to another account. */
export async function saveTie({ prisma }: Store, account: ChatViewer, identity: Identity): Promise<boolean> {
  const key = { platform: account.via, userId: account.id };
  const data = {
    ...identity,
    email: identity.email ?? null,
    userName: account.name,
    usedAt: await databaseNow(prisma),
  };
  try {
    await prisma.tie.upsert({ where: { platform_userId: key }, create: { ...key, ...data }, update: data });
    return true;
  } catch (error) {
    if (codeOf(error) === UNIQUE_VIOLATION) return false;
    throw error;
  }
}

/** Notes a sign-in, with the name and email that the provider gives now. */
export async function touchTie({ prisma }: Store, { issuer, subject, name, email }: Identity): Promise<void> {
  const data = { name, email: email ?? null, usedAt: await databaseNow(prisma) };
  await prisma.tie.updateMany({ where: { issuer, subject }, data });
}

/** Ends the company sign-ins of the same identities too, so that none of them becomes another account's later. */
export async function dropTiesOf(store: Store, person: PersonId): Promise<void> {
  const tied = (await tiesOf(store, person)).map(({ identity }) => identity);
  await dropIdentities(
    store,
    ({ issuer, subject, email }) =>
      (person.platform === 'oidc' && email === person.id) ||
      tied.some((each) => each.issuer === issuer && each.subject === subject),
  );
  await store.prisma.tie.deleteMany({ where: ofPerson(person) });
}

/** Those of `operators` stay, since their ties keep them from approving what they asked for. */
export async function dropTiesUnusedSince({ prisma }: Store, since: Date, operators: string[]): Promise<void> {
  await prisma.tie.deleteMany({
    where: { usedAt: { lt: since }, OR: [{ email: null }, { email: { notIn: operators } }] },
  });
}
