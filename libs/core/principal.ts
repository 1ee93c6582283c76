import type { Asker, Person, Place } from './address.js';

/** On whose behalf a turn acts. A schedule and a sub-agent act for whoever made them. */
export type Principal =
  | ({ kind: 'person'; platform: Place['platform'] } & Person)
  /** Whoever runs Agate, in the schedules of the config and the command line. */
  | { kind: 'operator' };

/** Stands as the sender of what the operator asks for. No messenger has a user with this id. */
export const OPERATOR: Person = { id: 'operator', name: 'The operator' };

export function principalOf({ person, address: { platform } }: Asker): Principal {
  const isOperator = person.id === OPERATOR.id && platform !== 'local';
  return isOperator ? { kind: 'operator' } : { kind: 'person', platform, id: person.id, name: person.name };
}

/** Names a principal in records and comparisons, as in `slack:U0123`. */
export function principalKey(principal: Principal): string {
  switch (principal.kind) {
    case 'person':
      return `${principal.platform}:${principal.id}`;
    case 'operator':
      return 'operator';
  }
}

export const principalKeyOf = (asker: Asker): string => principalKey(principalOf(asker));
