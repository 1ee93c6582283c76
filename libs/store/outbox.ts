import { z } from 'zod';
import { type Address, addressKey, type Platform } from '../core/address.js';
import type { Prisma } from './generated/client.js';
import { readEach } from './json-column.js';
import type { NewPart, OutboxContent } from './records.js';
import { parseAddress, parseContent } from './schemas/outbox.js';
import { queryRows, type Sql, sql } from './sql.js';
import type { Store } from './store.js';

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

const claimedRow = z.object({
  key: z.string(),
  conversation_key: z.string(),
  address: z.string(),
  content: z.string(),
  failures: z.number(),
  uncertain_since: z.date().nullable(),
  turn_id: z.string().nullable(),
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
): Promise<ClaimedPart[]> {
  const rows = await queryRows(
    store.prisma,
    claimedRow,
    sql`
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
    RETURNING key, conversation_key, address, content, failures, uncertain_since, turn_id, replaces,
      (SELECT message_id FROM outbox AS replaced WHERE replaced.key = outbox.replaces) AS replaced_id`,
  );
  const { values, unreadable } = readEach(store.log, rows, (row) => ({
    key: row.key,
    conversationKey: row.conversation_key,
    address: parseAddress(row.address),
    content: parseContent(row.content),
    failures: row.failures,
    turnId: row.turn_id ?? undefined,
    uncertainSince: row.uncertain_since ?? undefined,
    edits: row.replaces === null ? undefined : { messageId: row.replaced_id ?? undefined },
  }));
  const failed = unreadable.map(
    ({ key }): Send => ({ key, state: 'failed', problem: 'The stored part is unreadable.' }),
  );
  if (failed.length > 0) await recordSends(store, { platform, epoch }, failed);
  return values;
}

export type Send = SendOutcome & { key: string };

/**
 * Records what became of each send, and so of the answer that it is a part of. It has no effect on a part that a later
 * gateway has claimed.
 */
export async function recordSends({ prisma }: Store, { epoch }: GatewayLease, sends: Send[]): Promise<void> {
  const rows = sends.map((send) =>
    send.state === 'failed' ? { ...send, problem: JSON.stringify(send.problem) } : send,
  );
  await prisma.$executeRaw`
    WITH recorded AS (
      UPDATE outbox SET
        state = send.state,
        message_id = coalesce("messageId", message_id),
        problem = coalesce(send.problem, outbox.problem),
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
    WHERE turn.id = turn_id AND is_answer AND delivery = 'pending' AND (
      recorded.state = 'failed'
      OR NOT EXISTS (SELECT FROM outbox WHERE turn_id = turn.id AND is_answer AND id > recorded.id)
    )`;
}
