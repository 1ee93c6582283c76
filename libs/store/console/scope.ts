import type { Binding } from '../../config/config.js';
import { ALERT_SENDER_ID, botSender, webhookSender } from '../../core/principal.js';
import { type Sql, sql } from '../sql.js';

/** Whose turns someone may see. The first binding that matches an asker decides, and `otherwise` where none does. */
export type Scope = 'all' | { bindings: { binding: Binding; covered: boolean }[]; otherwise: boolean };

/** Whether a binding covers the asker of the nearest `turn`. */
export function matches({ platform, chat, users, bots }: Binding): Sql {
  const place = chat === 'dm' ? sql`dm` : sql`${chat} IN (chat, former_chat)`;
  const person = users === '*' ? sql`true` : sql`author_id = ANY (${users}::text[])`;
  const botIds = bots.map((id) => botSender({ id, name: '' }).id);
  const sender = sql`CASE
    WHEN author_id !~ ${ALERT_SENDER_ID} THEN ${person}
    ELSE author_id = ANY (${botIds}::text[]) OR starts_with(author_id, ${webhookSender('').id})
  END`;
  return sql`platform = ${platform} AND ${place} AND ${sender}`;
}

/**
 * A condition on the nearest `turn`. It is `deskOf` in SQL, and a test holds the two together. The console's figures
 * need raw SQL, so its lists are raw too, and who may see a turn is written only here.
 */
export function within(scope: Scope): Sql {
  if (scope === 'all') return sql`true`;
  const cases = scope.bindings.reduce(
    (earlier, { binding, covered }) => sql`${earlier} WHEN ${matches(binding)} THEN ${covered}`,
    sql`WHEN platform = 'local' THEN false`,
  );
  return sql`CASE ${cases} ELSE ${scope.otherwise} END`;
}
