import { jsonColumn } from '../json-column.js';
import { type Identity, identity as identitySchema, type Viewer, viewer as viewerSchema } from '../schemas/viewer.js';
import { databaseNow } from '../sql.js';
import type { Store } from '../store.js';

export type { Viewer };

export type TokenKind = 'link' | 'cookie';

const parseViewer = jsonColumn('console_token.viewer', viewerSchema);
const parseIdentity = jsonColumn('console_token.viewer', identitySchema);

/** A company sign-in holds only an identity. What that may do is worked out at each request. */
type Held = { kind: TokenKind; viewer: Viewer } | { kind: 'company'; viewer: Identity };

/** Drops those that have expired, too. */
export async function saveToken(
  { prisma }: Store,
  { hash, kind, viewer, ttlMs }: Held & { hash: string; ttlMs: number },
): Promise<void> {
  const now = await databaseNow(prisma);
  await prisma.consoleToken.deleteMany({ where: { expiresAt: { lte: now } } });
  const expiresAt = new Date(now.getTime() + ttlMs);
  await prisma.consoleToken.create({ data: { hash, kind, viewer: JSON.stringify(viewer), expiresAt } });
}

export async function readToken({ prisma }: Store, kind: TokenKind, hash: string): Promise<Viewer | undefined> {
  const row = await prisma.consoleToken.findFirst({
    where: { hash, kind, expiresAt: { gt: await databaseNow(prisma) } },
  });
  return row ? parseViewer(row.viewer) : undefined;
}

export async function readIdentity({ prisma }: Store, hash: string): Promise<Identity | undefined> {
  const row = await prisma.consoleToken.findFirst({
    where: { hash, kind: 'company', expiresAt: { gt: await databaseNow(prisma) } },
  });
  return row ? parseIdentity(row.viewer) : undefined;
}

/** Ends the company sign-ins of the identities that match. */
export async function dropIdentities({ prisma }: Store, matches: (identity: Identity) => boolean): Promise<void> {
  const rows = await prisma.consoleToken.findMany({ where: { kind: 'company' } });
  const hashes = rows.filter(({ viewer }) => matches(parseIdentity(viewer))).map(({ hash }) => hash);
  await prisma.consoleToken.deleteMany({ where: { hash: { in: hashes } } });
}

/** Turns an unused link into a cookie. Of all who try for one link, only the first has any effect. */
export async function exchangeLink(
  { prisma }: Store,
  linkHash: string,
  cookie: { hash: string; ttlMs: number },
): Promise<void> {
  const now = await databaseNow(prisma);
  await prisma.consoleToken.updateMany({
    where: { hash: linkHash, kind: 'link', expiresAt: { gt: now } },
    data: { hash: cookie.hash, kind: 'cookie', expiresAt: new Date(now.getTime() + cookie.ttlMs) },
  });
}

export async function dropCookie({ prisma }: Store, hash: string): Promise<void> {
  await prisma.consoleToken.deleteMany({ where: { hash, kind: { in: ['cookie', 'company'] } } });
}

export async function dropTokens({ prisma }: Store): Promise<void> {
  await prisma.consoleToken.deleteMany();
}

export async function announceConsole({ prisma }: Store, url: string): Promise<void> {
  const startedAt = await databaseNow(prisma);
  await prisma.consoleAddress.upsert({ where: { url }, create: { url, startedAt }, update: { startedAt } });
}

export async function withdrawConsole({ prisma }: Store, url: string): Promise<void> {
  await prisma.consoleAddress.deleteMany({ where: { url } });
}

/** Latest first. That of a process which was killed stays among them. */
export async function announcedConsoles({ prisma }: Store): Promise<string[]> {
  return (await prisma.consoleAddress.findMany({ orderBy: { startedAt: 'desc' } })).map(({ url }) => url);
}
