import { jsonColumn } from '../json-column.js';
import { type Viewer, viewer as viewerSchema } from '../schemas/viewer.js';
import { databaseNow } from '../sql.js';
import type { Store } from '../store.js';

export type { Viewer };

export type TokenKind = 'link' | 'cookie';

const parseViewer = jsonColumn('console_token.viewer', viewerSchema);

/** Drops those that have expired, too. */
export async function saveToken(
  { prisma }: Store,
  { hash, kind, viewer, ttlMs }: { hash: string; kind: TokenKind; viewer: Viewer; ttlMs: number },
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
  await prisma.consoleToken.deleteMany({ where: { hash, kind: 'cookie' } });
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
