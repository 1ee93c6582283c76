import { z } from 'zod';
import { type Address, addressKey, type Platform } from '../core/address.js';
import type { Prisma } from './generated/client.js';
import { readEach } from './json-column.js';
import type { NewPart, OutboxContent } from './records.js';
import { parseAddress, parseContent } from './schemas/outbox.js';
import { checked, databaseNow, queryRows, type Sql, sql, TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';

/** The store, or one of its transactions. */
export type Reader = Pick<Store, 'log'> & { prisma: Prisma.TransactionClient };

export interface GatewayLease {
  platform: Platform;
  epoch: number;
}

export interface ClaimedPart {
  key: string;
  conversationKey: string;
  address: Address;
  content: OutboxContent;
  failures: number;
  turnId?: string;
  /** It had failed, and the operator is having it sent again. */
  isResent: boolean;
  /** Set when an earlier attempt may have arrived. */
  uncertainSince?: Date;
  /** For an edit. `messageId` is missing when the part that it replaces was never delivered. */
  edits?: { messageId?: string };
}

export type SendOutcome =
  | { state: 'sent'; messageId: string }
  | { state: 'failed'; problem: string }
  | { state: 'pending'; afterMs: number; uncertain: boolean; failures: number };

/** A statement that queues parts, in order, if the query `when` gives a row. */
export function insertParts(parts: readonly NewPart[], when: Sql): Sql {
  const rows = parts.map(({ key, address, content, replaces, turnId, isAnswer = false }, position) => ({
    position,
    key,
    platform: address.platform,
    conversation_key: addressKey(address),
    address: JSON.stringify(address),
    content: JSON.stringify(content),
    replaces,
    turn_id: turnId,
    is_answer: isAnswer,
  }));
  return sql`
    INSERT INTO outbox (key, platform, conversation_key, address, content, replaces, turn_id, is_answer)
    SELECT key, platform, conversation_key, address, content, replaces, turn_id, is_answer
    FROM json_to_recordset(${JSON.stringify(rows)}::json)
      AS (position int, key text, platform text, conversation_key text, address text, content text, replaces text,
        turn_id text, is_answer boolean)
    WHERE EXISTS (${when})
    ORDER BY position
    ON CONFLICT (key) DO NOTHING`;
}

/** Prisma's `createMany` would stamp the parts with this host's clock, and a gateway claims them by the database's. */
export async function queuePartsIn(transaction: Prisma.TransactionClient, parts: readonly NewPart[]): Promise<void> {
  if (parts.length > 0) await transaction.$executeRaw(insertParts(parts, sql`SELECT`));
}

export const queueParts = ({ prisma }: Store, parts: readonly NewPart[]): Promise<void> => queuePartsIn(prisma, parts);

/** What the part with this key holds, if there is one and it can be read. */
export async function contentOf(store: Reader, key: string): Promise<OutboxContent | undefined> {
  const rows = await store.prisma.outbox.findMany({ where: { key }, select: { key: true, content: true } });
  return readEach(store.log, rows, ({ content }) => parseContent(content)).values[0];
}

export const hasFailedPart = async ({ prisma }: Store, parts: readonly NewPart[]): Promise<boolean> =>
  (await prisma.outbox.count({ where: { key: { in: parts.map(({ key }) => key) }, state: 'failed' } })) > 0;

const claimedRow = z.object({
  key: z.string(),
  conversation_key: z.string(),
  address: z.string(),
  content: z.string(),
  failures: z.number(),
  uncertain_since: z.date().nullable(),
  turn_id: z.string().nullable(),
  resent_at: z.date().nullable(),
  replaces: z.string().nullable(),
  replaced_id: z.string().nullable(),
});

/**
 * Marks the first unsent part of each conversation as `sending`, but for those in which this gateway has a send under
 * way. One that was `sending` already was left so by a gateway that died, and may have arrived. One that is unreadable
 * is marked as failed.
 */
export async function claimParts(
  store: Store,
  { platform, epoch }: GatewayLease,
  busyConversations: string[],
  limit: number,
  announce?: Announce,
): Promise<ClaimedPart[]> {
  const rows = await checked(
    claimedRow,
    store.run(sql`
    WITH first AS (
      SELECT DISTINCT ON (conversation_key) id, conversation_key, not_before FROM outbox
      WHERE platform = ${platform} AND state IN ('pending', 'sending')
      ORDER BY conversation_key, id
    ), due AS (
      SELECT id FROM first WHERE not_before <= now() AND conversation_key <> ALL (${busyConversations}::text[]) ORDER BY id LIMIT ${limit}
    )
    UPDATE outbox SET
      state = 'sending',
      epoch = ${epoch},
      claimed_at = now(),
      uncertain_since = coalesce(uncertain_since, CASE state WHEN 'sending' THEN claimed_at END)
    WHERE id = ANY (ARRAY(SELECT id FROM due)) AND state IN ('pending', 'sending') AND epoch <= ${epoch}
      AND EXISTS (SELECT FROM gateway WHERE platform = ${platform} AND epoch = ${epoch})
    RETURNING key, conversation_key, address, content, failures, uncertain_since, turn_id, resent_at, replaces,
      (SELECT message_id FROM outbox AS replaced WHERE replaced.key = outbox.replaces) AS replaced_id`),
  );
  const { values, unreadable } = readEach(store.log, rows, (row) => ({
    key: row.key,
    conversationKey: row.conversation_key,
    address: parseAddress(row.address),
    content: parseContent(row.content),
    failures: row.failures,
    turnId: row.turn_id ?? undefined,
    isResent: row.resent_at !== null,
    uncertainSince: row.uncertain_since ?? undefined,
    edits: row.replaces === null ? undefined : { messageId: row.replaced_id ?? undefined },
  }));
  const failed = unreadable.map(
    ({ key }): Send => ({ key, state: 'failed', problem: 'The stored part is unreadable.' }),
  );
  if (failed.length > 0) await recordSends(store, { platform, epoch }, failed, announce);
  return values;
}

export type Send = SendOutcome & { key: string };

const settledRow = z.object({ sessionId: z.string(), turnId: z.string(), delivery: z.enum(['sent', 'failed']) });

/** An answer that has just been sent whole, or of which a part has just failed. */
export type SettledAnswer = z.infer<typeof settledRow>;

/** Gives the parts that tell of a settled answer. They are queued in the commit that settles it. */
export type Announce = (store: Reader, answer: SettledAnswer) => Promise<NewPart[]>;

/** A statement that records sends, and gives the answers that they settle. */
function updateParts({ epoch }: GatewayLease, sends: Send[]): Sql {
  const rows = sends.map((send) =>
    send.state === 'failed' ? { ...send, problem: JSON.stringify(send.problem) } : send,
  );
  return sql`
    WITH recorded AS (
      UPDATE outbox SET
        state = send.state,
        message_id = coalesce("messageId", message_id),
        problem = send.problem,
        failures = coalesce(send.failures, outbox.failures),
        not_before = coalesce(now() + "afterMs" * interval '1 millisecond', not_before),
        uncertain_since = coalesce(uncertain_since, CASE WHEN uncertain THEN claimed_at END)
      FROM json_to_recordset(${JSON.stringify(rows)}::json)
        AS send (key text, state text, "messageId" text, problem text, failures int, "afterMs" float8, uncertain boolean)
      WHERE outbox.key = send.key AND epoch = ${epoch} AND outbox.state = 'sending'
      RETURNING id, turn_id, is_answer, outbox.state
    )
    UPDATE turn SET delivery = recorded.state::delivery_state
    FROM recorded
    WHERE turn.id = turn_id AND is_answer AND delivery = 'pending' AND recorded.state <> 'pending' AND (
      recorded.state = 'failed'
      OR NOT EXISTS (SELECT FROM outbox WHERE turn_id = turn.id AND is_answer AND id <> recorded.id AND state <> 'sent')
    )
    RETURNING session_id AS "sessionId", turn.id AS "turnId", delivery::text`;
}

/**
 * Records what became of each send, and so of the answer that it is a part of. It has no effect on a part that a later
 * gateway has claimed. Without `announce` it takes one round trip.
 */
export async function recordSends(
  { prisma, run, log }: Store,
  lease: GatewayLease,
  sends: Send[],
  announce?: Announce,
): Promise<void> {
  if (!announce) return void (await run(updateParts(lease, sends)));
  await prisma.$transaction(async (transaction) => {
    for (const answer of await queryRows(transaction, settledRow, updateParts(lease, sends))) {
      await queuePartsIn(transaction, await announce({ prisma: transaction, log }, answer));
    }
  }, TRANSACTION_LIMITS);
}

/**
 * Puts the failed parts of a turn's answer back in the outbox, in their old order, and returns how many there were. It
 * does nothing while any part of the answer is still on its way.
 */
export function resendAnswer({ prisma }: Store, turnId: string, by: string): Promise<number> {
  return prisma.$transaction(async (transaction) => {
    const parts = { turnId, isAnswer: true };
    if ((await transaction.outbox.count({ where: { ...parts, state: { in: ['pending', 'sending'] } } })) > 0) return 0;
    const resent = await transaction.outbox.updateManyAndReturn({
      select: { platform: true },
      where: { ...parts, state: 'failed' },
      data: { state: 'pending', failures: 0, problem: null, resentBy: by, resentAt: await databaseNow(transaction) },
    });
    if (!resent[0]) return 0;
    await transaction.turn.updateMany({ where: { id: turnId }, data: { delivery: 'pending' } });
    // The outbox's trigger signals new rows only.
    await transaction.$executeRaw`SELECT pg_notify('agate_outbox', ${resent[0].platform})`;
    return resent.length;
  }, TRANSACTION_LIMITS);
}
