import { type Sealed, type Slot, saveCredential } from './credentials.js';
import { callAll } from './lines.js';
import { queuePartsIn } from './outbox.js';
import type { NewPart } from './records.js';
import { databaseNow, TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';

// A person's sign-in to an MCP server is a link, then a code that the callback has shown, and then a credential.

export interface SignIn extends Sealed {
  id: string;
  /** The owner's name in the chat. */
  name: string;
  /** Set once the browser has come back with tokens. */
  codeHash: string | null;
  tries: number;
}

/** The line of the turns that wait for this person to sign in. */
export const signInLine = (owner: string): string => `sign-in ${owner}`;

export async function findSignIn(
  { prisma }: Store,
  where: Slot | { id: string } | { stateHash: string },
): Promise<(SignIn & { leftMs: number }) | undefined> {
  const now = await databaseNow(prisma);
  const row = await prisma.signIn.findFirst({ where: { ...where, expiresAt: { gt: now } } });
  return row ? { ...row, leftMs: row.expiresAt.getTime() - now.getTime() } : undefined;
}

/** Stores a sign-in together with the message that carries its link, unless the person has one under way there. */
export function startSignIn(
  { prisma }: Store,
  signIn: Omit<SignIn, 'codeHash' | 'tries'> & { stateHash: string },
  ttlMs: number,
  parts: readonly NewPart[],
): Promise<void> {
  const { owner, server, urlHash } = signIn;
  return prisma.$transaction(async (transaction) => {
    const now = await databaseNow(transaction);
    await transaction.signIn.deleteMany({
      where: { owner, server, OR: [{ expiresAt: { lte: now } }, { urlHash: { not: urlHash } }] },
    });
    const data = { ...signIn, expiresAt: new Date(now.getTime() + ttlMs) };
    const { count } = await transaction.signIn.createMany({ data, skipDuplicates: true });
    if (count > 0) await queuePartsIn(transaction, parts);
  }, TRANSACTION_LIMITS);
}

/** Uses a link up. Of all who try, only the first gets true. */
export async function spendLink({ prisma }: Store, stateHash: string): Promise<boolean> {
  return (await prisma.signIn.updateMany({ where: { stateHash }, data: { stateHash: null } })).count > 0;
}

/** Keeps the tokens aside until their code is entered. Returns false if the sign-in has been dropped meanwhile. */
export async function holdForCode(
  { prisma }: Store,
  id: string,
  held: { sealed: string; codeHash: string },
  ttlMs: number,
): Promise<boolean> {
  const expiresAt = new Date((await databaseNow(prisma)).getTime() + ttlMs);
  return (await prisma.signIn.updateMany({ where: { id }, data: { ...held, expiresAt } })).count > 0;
}

/** Counts one try at the code. Returns false if all have been used. */
export async function countTry({ prisma }: Store, id: string, maxTries: number): Promise<boolean> {
  const where = { id, tries: { lt: maxTries } };
  return (await prisma.signIn.updateMany({ where, data: { tries: { increment: 1 } } })).count > 0;
}

/** Ends a sign-in, whose tokens are then either kept or dropped, and wakes the turns that wait for it. */
export async function endSignIn({ prisma }: Store, signIn: SignIn, tokens: 'keep' | 'drop'): Promise<boolean> {
  const hasEnded = await prisma.$transaction(async (transaction) => {
    const { count } = await transaction.signIn.deleteMany({ where: { id: signIn.id } });
    if (count > 0 && tokens === 'keep') await saveCredential({ prisma: transaction }, signIn);
    return count > 0;
  }, TRANSACTION_LIMITS);
  // This is a statement of its own, so that whoever joins the line too late to be seen here finds the change.
  await prisma.$executeRaw(callAll(signInLine(signIn.owner)));
  return hasEnded;
}

/** How far the message with a sign-in's link has got, and which turn sent it. */
export async function linkMessageOf(
  { prisma }: Store,
  id: string,
): Promise<{ state: string; turnId: string | null } | undefined> {
  return (await prisma.outbox.findUnique({ where: { key: id }, select: { state: true, turnId: true } })) ?? undefined;
}

export async function dropExpiredSignIns({ prisma }: Store): Promise<void> {
  await prisma.signIn.deleteMany({ where: { expiresAt: { lte: await databaseNow(prisma) } } });
}
