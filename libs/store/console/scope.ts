import type { Binding, Memberships } from '../../config/config.js';
import { groupIn, groupKey } from '../../config/groups.js';
import type { Platform } from '../../core/address.js';
import { ALERT_SENDER_ID, botSender, OPERATOR, webhookSender } from '../../core/principal.js';
import { joined, type Sql, sql } from '../sql.js';

/** Whose turns someone may see. The first binding that matches an asker decides, and `otherwise` where none does. */
export type Scope =
  'all' | { bindings: { binding: Binding; covered: boolean }[]; otherwise: boolean; memberships?: Memberships };

/** `isListed` in SQL, for the asker of the nearest `turn` as they were when it began. NULL stands for "not known". */
function listed(entries: string[], platform: Platform, memberships: Memberships | undefined): Sql {
  const userIds = entries.filter((entry) => groupIn(entry) === undefined);
  return entries
    .flatMap((entry) => groupIn(entry) ?? [])
    .reduce((earlier, id) => {
      const answers = [...(memberships?.groups.get(groupKey({ platform, id })) ?? [])];
      const those = (wanted: boolean): string[] => answers.flatMap(([user, isIn]) => (isIn === wanted ? user : []));
      return sql`${earlier} OR coalesce((was_in::jsonb ->> ${id}::text)::boolean, CASE
          WHEN author_id = ANY (${those(true)}::text[]) THEN true
          WHEN author_id = ANY (${[...those(false), OPERATOR.id]}::text[]) THEN false
        END)`;
    }, sql`author_id = ANY (${userIds}::text[])`);
}

/** Whether a binding covers the asker of the nearest `turn`. `ifUnknown` holds where a membership is not known. */
export function matches(binding: Binding, memberships?: Memberships, ifUnknown = true): Sql {
  const { platform, chat, users, except = [], bots } = binding;
  const place = chat === 'dm' ? sql`dm` : sql`${chat} IN (chat, former_chat)`;
  const isUser = users === '*' ? sql`true` : listed(users, platform, memberships);
  const person = sql`coalesce((${isUser}) AND NOT (${listed(except, platform, memberships)}), ${ifUnknown})`;
  const botIds = bots.map((id) => botSender({ id, name: '' }).id);
  const sender = sql`CASE
    WHEN author_id !~ ${ALERT_SENDER_ID} THEN ${person}
    ELSE author_id = ANY (${botIds}::text[]) OR starts_with(author_id, ${webhookSender('').id})
  END`;
  return sql`platform = ${platform} AND ${place} AND ${sender}`;
}

/**
 * A condition on the nearest `turn`. It is `covers` in SQL, and a test holds the two together. The console's figures
 * need raw SQL, so its lists are raw too, and who may see a turn is written only here.
 */
export function within(scope: Scope): Sql {
  if (scope === 'all') return sql`true`;
  // A membership that is not known counts against the viewer.
  const cases = scope.bindings.map(
    ({ binding, covered }) => sql`WHEN ${matches(binding, scope.memberships, !covered)} THEN ${covered}`,
  );
  return sql`CASE ${joined([sql`WHEN platform = 'local' THEN false`, ...cases])} ELSE ${scope.otherwise} END`;
}
