import type { Person, Platform } from '../../core/address.js';
import { inMs } from '../sql.js';
import type { Store } from '../store.js';

/** A JSON column. `cli` is the operator, who sees everything. Anyone else is a reviewer on that platform. */
export interface Viewer extends Person {
  via: 'cli' | Platform;
}

export type TokenKind = 'link' | 'cookie';

const viewerIn = ([row]: { viewer: string }[]): Viewer | undefined => row && JSON.parse(row.viewer);

/** Drops those that have expired, too. */
export async function saveToken(
  { prisma }: Store,
  { hash, kind, viewer, ttlMs }: { hash: string; kind: TokenKind; viewer: Viewer; ttlMs: number },
): Promise<void> {
  await prisma.$executeRaw`
    WITH expired AS (DELETE FROM console_token WHERE expires_at <= now())
    INSERT INTO console_token (hash, kind, viewer, expires_at)
    VALUES (${hash}, ${kind}, ${JSON.stringify(viewer)}, ${inMs(ttlMs)})`;
}

export const readToken = async ({ prisma }: Store, kind: TokenKind, hash: string): Promise<Viewer | undefined> =>
  viewerIn(
    await prisma.$queryRaw`SELECT viewer FROM console_token WHERE hash = ${hash} AND kind = ${kind} AND expires_at > now()`,
  );

/** Of all who try for one token, only one is given its viewer. */
export const takeToken = async ({ prisma }: Store, kind: TokenKind, hash: string): Promise<Viewer | undefined> =>
  viewerIn(
    await prisma.$queryRaw`
      DELETE FROM console_token WHERE hash = ${hash} AND kind = ${kind} AND expires_at > now() RETURNING viewer`,
  );

export async function dropTokens({ prisma }: Store): Promise<void> {
  await prisma.consoleToken.deleteMany();
}

export async function announceConsole({ prisma }: Store, url: string): Promise<void> {
  await prisma.$executeRaw`INSERT INTO console_address (url) VALUES (${url}) ON CONFLICT (url) DO UPDATE SET started_at = now()`;
}

export async function withdrawConsole({ prisma }: Store, url: string): Promise<void> {
  await prisma.$executeRaw`DELETE FROM console_address WHERE url = ${url}`;
}

/** Latest first. That of a process which was killed stays among them. */
export async function announcedConsoles({ prisma }: Store): Promise<string[]> {
  return (await prisma.consoleAddress.findMany({ orderBy: { startedAt: 'desc' } })).map(({ url }) => url);
}
