import { z } from 'zod';
import type { Address, Asker, Platform } from '../core/address.js';
import type { GatewayLease } from './outbox.js';
import { platform as platformName } from './schemas/address.js';
import { databaseNow, inMs, queryRows, sql } from './sql.js';
import type { Store } from './store.js';

const epochRow = z.object({ epoch: z.number() });

/** Gives nothing while another gateway's lease is live. */
export async function claimGateway(
  { prisma }: Store,
  platform: Platform,
  ttlMs: number,
): Promise<GatewayLease | undefined> {
  const [row] = await queryRows(
    prisma,
    epochRow,
    sql`
    INSERT INTO gateway (platform, epoch, format, lease_until) VALUES (${platform}, 1, 2, ${inMs(ttlMs)})
    ON CONFLICT (platform) DO UPDATE SET epoch = gateway.epoch + 1, format = excluded.format, lease_until = excluded.lease_until
    WHERE gateway.lease_until <= now()
    RETURNING epoch`,
  );
  return row && { platform, epoch: row.epoch };
}

/** A `ttlMs` of 0 releases the lease. `hearing` says that the connection is up and has caught up. */
export async function renewGateway(
  { prisma }: Store,
  { platform, epoch }: GatewayLease,
  ttlMs: number,
  hearing: boolean,
): Promise<boolean> {
  const renewed = await prisma.$executeRaw`
    UPDATE gateway SET lease_until = ${inMs(ttlMs)}, heard_at = CASE WHEN ${hearing} THEN now() ELSE heard_at END
    WHERE platform = ${platform} AND epoch = ${epoch} AND lease_until > now()`;
  return renewed > 0;
}

/** When any gateway last heard this platform, or else when the first message from it was stored. */
export async function lastHeardAt({ prisma }: Store, platform: Platform): Promise<Date | undefined> {
  const gateway = await prisma.gateway.findUnique({ where: { platform } });
  if (gateway?.heardAt) return gateway.heardAt;
  const first = await prisma.session.findFirst({ where: { platform }, orderBy: { activeAt: 'asc' } });
  return first?.activeAt;
}

export const hasBeenServed = async ({ prisma }: Store, platform: Platform): Promise<boolean> =>
  (await prisma.gateway.count({ where: { platform } })) > 0;

export const restoredAt = async ({ prisma }: Store, platform: Platform): Promise<Date | undefined> =>
  (await prisma.gateway.findUnique({ where: { platform } }))?.restoredAt ?? undefined;

export async function recentConversations({ prisma }: Store, platform: Platform, limit: number): Promise<Address[]> {
  const rows = await prisma.session.findMany({
    where: {
      platform,
      OR: [{ openedAt: { not: null } }, { thread: { not: null }, inbox: { some: { trigger: 'webhook' } } }],
    },
    orderBy: { activeAt: 'desc' },
    take: limit,
    select: { chat: true, thread: true },
  });
  return rows.map(({ chat, thread }) => ({ platform, chat, thread: thread ?? undefined }));
}

const movedRow = z.object({ chat: z.string(), former_chat: z.string() });

/** Each moved chat's first id, by its present one. A start waits for this, and would wait longer for Prisma's planner. */
export async function movedChats({ prisma }: Store, platform: Platform): Promise<Map<string, string>> {
  const rows = await queryRows(
    prisma,
    movedRow,
    sql`SELECT chat, former_chat FROM moved_chat WHERE platform = ${platform}`,
  );
  return new Map(rows.map((row) => [row.chat, row.former_chat]));
}

/** An asker that was stored earlier, as it would be today: under its chat's present id, and with its first one. */
export async function followMove<A extends Asker & { address: Address }>({ prisma }: Store, asker: A): Promise<A> {
  const { platform, chat } = asker.address;
  const move = await prisma.movedChat.findFirst({ where: { platform, OR: [{ chat }, { formerChat: chat }] } });
  return move ? { ...asker, address: { ...asker.address, chat: move.chat }, formerChat: move.formerChat } : asker;
}

export async function recordMove(
  { prisma }: Store,
  move: { platform: Platform; chat: string; formerChat: string },
): Promise<void> {
  await prisma.movedChat.createMany({ data: move, skipDuplicates: true });
}

/** For a database that has only just been started, on which no gateway can be at work. */
export async function endGatewayLeases({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`UPDATE gateway SET lease_until = ${inMs(0)}`;
}

const HEARD_WITHIN_MS = 5000;

export interface Connection {
  platform: Platform;
  state: 'up' | 'down' | 'no gateway';
}

/** Every messenger that a gateway of the fleet has served. One that hears it says so with each renewal of its lease. */
export async function connections({ prisma }: Store): Promise<Connection[]> {
  const now = await databaseNow(prisma);
  const gateways = await prisma.gateway.findMany({ orderBy: { platform: 'asc' } });
  return gateways.map(({ platform, leaseUntil, heardAt }) => {
    const hears = heardAt !== null && now.getTime() - heardAt.getTime() < HEARD_WITHIN_MS;
    return { platform: platformName.parse(platform), state: leaseUntil <= now ? 'no gateway' : hears ? 'up' : 'down' };
  });
}
