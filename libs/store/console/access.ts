import { z } from 'zod';
import type { Person, Platform } from '../../core/address.js';
import { jsonColumn } from '../json-column.js';
import { person, platform } from '../schemas/address.js';
import { databaseNow } from '../sql.js';
import type { Store } from '../store.js';

/** A JSON column. `cli` is the operator, who sees everything. Anyone else is a reviewer on that platform. */
export interface Viewer extends Person {
  via: 'cli' | Platform;
}

export type TokenKind = 'link' | 'cookie';

const parseViewer = jsonColumn<Viewer>(
  'console_token.viewer',
  person.extend({ via: z.union([z.literal('cli'), platform]) }),
);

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

/** Of all who try for one token, only one is given its viewer. */
export async function takeToken(store: Store, kind: TokenKind, hash: string): Promise<Viewer | undefined> {
  const viewer = await readToken(store, kind, hash);
  if (!viewer) return undefined;
  const { count } = await store.prisma.consoleToken.deleteMany({ where: { hash } });
  return count > 0 ? viewer : undefined;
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
