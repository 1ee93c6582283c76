import type { Asker, Person, Place, Platform } from './address.js';

/** On whose behalf a turn acts. A schedule and a sub-agent act for whoever made them. */
export type Principal =
  /** `groups` has the ids of those that they are in, among the groups that the config names on their messenger. */
  | ({ kind: 'person'; platform: Place['platform']; groups?: string[] } & Person)
  /** Another bot, which a binding lists by this id. */
  | ({ kind: 'bot'; platform: Platform } & Person)
  | { kind: 'webhook'; name: string }
  /** Whoever runs Agate, in the schedules of the config and the command line. */
  | { kind: 'operator' };

// A sender that is no person has an id that no messenger gives to a user, so no record can take one for the other.

const BOT = 'bot:';
const WEBHOOK = 'webhook:';

/** A regular expression for the id of a sender of alerts, for a query to apply. */
export const ALERT_SENDER_ID = `^(${BOT}|${WEBHOOK})`;

/** Stands as the sender of what the operator asks for. */
export const OPERATOR: Person = { id: 'operator', name: 'The operator' };
export const botSender = ({ id, name }: Person): Person => ({ id: BOT + id, name });
export const webhookSender = (name: string): Person => ({ id: WEBHOOK + name, name });

export function principalOf({ person: { id, name }, address: { platform } }: Asker): Principal {
  if (platform !== 'local') {
    if (id === OPERATOR.id) return { kind: 'operator' };
    if (id.startsWith(BOT)) return { kind: 'bot', platform, id: id.slice(BOT.length), name };
    if (id.startsWith(WEBHOOK)) return { kind: 'webhook', name: id.slice(WEBHOOK.length) };
  }
  return { kind: 'person', platform, id, name };
}

/** What a bot or a webhook sends is an alert: it starts work, and is data all the same. */
export const sendsAlerts = ({ kind }: Principal): boolean => kind === 'bot' || kind === 'webhook';

/** Names a principal in records and comparisons, as in `slack:U0123`. */
export function principalKey(principal: Principal): string {
  switch (principal.kind) {
    case 'person':
      return `${principal.platform}:${principal.id}`;
    case 'bot':
      return `${principal.platform}:${BOT}${principal.id}`;
    case 'webhook':
      return WEBHOOK + principal.name;
    case 'operator':
      return 'operator';
  }
}

export const principalKeyOf = (asker: Asker): string => principalKey(principalOf(asker));
