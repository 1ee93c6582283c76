import type { Prisma } from './generated/client.js';
import { databaseNow } from './sql.js';
import type { Store } from './store.js';

// What sign-ins to MCP servers gave. This folder sees it only encrypted.

/** Whose credential, and for which server. One that was stored for another URL is not found. */
export interface Slot {
  /** A principal's key, or the installation's. */
  owner: string;
  server: string;
  urlHash: string;
}

export interface Sealed extends Slot {
  sealed: string;
}

export interface Credential extends Sealed {
  connectedAt: Date;
}

const whereSlot = ({ owner, server, urlHash }: Slot): Slot => ({ owner, server, urlHash });

export async function findCredential({ prisma }: Store, slot: Slot): Promise<Credential | undefined> {
  return (await prisma.credential.findFirst({ where: whereSlot(slot) })) ?? undefined;
}

export const listCredentials = ({ prisma }: Store, where: Partial<Slot>): Promise<Credential[]> =>
  prisma.credential.findMany({ where, orderBy: [{ server: 'asc' }, { owner: 'asc' }] });

/** Takes the place of any earlier one, even while that is being refreshed. */
export async function saveCredential(
  { prisma }: { prisma: Prisma.TransactionClient },
  { owner, server, urlHash, sealed }: Sealed,
): Promise<void> {
  const values = { urlHash, sealed, connectedAt: await databaseNow(prisma), lockedUntil: null };
  await prisma.credential.upsert({
    where: { owner_server: { owner, server } },
    create: { owner, server, ...values },
    update: values,
  });
}

/** Returns false if the credential has changed since it was read, or if another has its lock. */
export async function lockCredential({ prisma }: Store, read: Sealed, forMs: number): Promise<boolean> {
  const now = await databaseNow(prisma);
  const { count } = await prisma.credential.updateMany({
    where: { ...whereSlot(read), sealed: read.sealed, OR: [{ lockedUntil: null }, { lockedUntil: { lte: now } }] },
    data: { lockedUntil: new Date(now.getTime() + forMs) },
  });
  return count > 0;
}

/** Stores the new value and frees the lock. It does nothing after a disconnect or a new sign-in. */
export async function unlockCredential({ prisma }: Store, locked: Sealed, sealed: string): Promise<void> {
  await prisma.credential.updateMany({
    where: { ...whereSlot(locked), sealed: locked.sealed },
    data: { sealed, lockedUntil: null },
  });
}

/** Sign-ins that are under way go too. Returns the credentials that there were. */
export async function deleteCredentials({ prisma }: Store, where: Partial<Slot>): Promise<Credential[]> {
  const [, found] = await prisma.$transaction([
    prisma.signIn.deleteMany({ where }),
    prisma.credential.findMany({ where }),
    prisma.credential.deleteMany({ where }),
  ]);
  return found;
}

/** The owners who signed in before then, and of whom no turn is stored any longer. */
export async function absentOwners({ prisma }: Store, since: Date): Promise<string[]> {
  const latest = await prisma.credential.groupBy({ by: 'owner', having: { connectedAt: { _max: { lt: since } } } });
  if (latest.length === 0) return [];
  const owners = latest.map(({ owner }) => owner);
  const present = await prisma.turn.groupBy({ by: 'principal', where: { principal: { in: owners } } });
  return owners.filter((owner) => !present.some(({ principal }) => principal === owner));
}
