import { type Desks, possibleDesks } from '../config/bindings.js';
import type { Desk } from '../config/config.js';
import { isListed } from '../config/groups.js';
import type { Asker } from '../core/address.js';
import type { Viewer } from '../store/console/access.js';
import type { Scope } from '../store/console/scope.js';
import type { Decision } from '../store/records.js';

// Today's config says who may see and decide, whatever it said when a card was posted or a link was made.

export const isOperator = ({ via }: Viewer): boolean => via === 'cli' || via === 'oidc';

const sitsAt = ({ memberships }: Desks, { via, id }: Viewer, desk: Desk | undefined): boolean =>
  desk?.chat.platform === via && isListed(memberships, desk.reviewers, desk.chat.platform, id) === true;

export const hasSeat = (config: Desks, viewer: Viewer): boolean =>
  isOperator(viewer) ||
  sitsAt(config, viewer, config.review.desk) ||
  config.bindings.some((binding) => sitsAt(config, viewer, binding.review));

/** Whether a seat of theirs depends on a membership that is not known. */
export const mayHaveSeat = ({ bindings, review, memberships }: Desks, { via, id }: Viewer): boolean =>
  [review.desk, ...bindings.map((binding) => binding.review)].some(
    (desk) =>
      desk?.chat.platform === via && isListed(memberships, desk.reviewers, desk.chat.platform, id) === undefined,
  );

/** While the asker's binding is undecided, the viewer has to sit at every desk that could be theirs. */
export const covers = (config: Desks, viewer: Viewer, asker: Asker): boolean =>
  isOperator(viewer) || possibleDesks(config, asker).every((desk) => sitsAt(config, viewer, desk));

/** Whether the viewer sits at the desk of every binding that has this agent. With no such binding, only an operator does. */
export function coversAgent(config: Desks, viewer: Viewer, agent: string): boolean {
  const desks = config.bindings.filter((each) => each.agent === agent).map((each) => each.review ?? config.review.desk);
  return isOperator(viewer) || (desks.length > 0 && desks.every((desk) => sitsAt(config, viewer, desk)));
}

/** `covers`, for the database to apply. */
export function scopeOf(config: Desks, viewer: Viewer): Scope {
  if (isOperator(viewer)) return 'all';
  const { bindings, review, memberships } = config;
  return {
    bindings: bindings.map((binding) => ({ binding, covered: sitsAt(config, viewer, binding.review ?? review.desk) })),
    otherwise: sitsAt(config, viewer, review.desk),
    memberships,
  };
}

export const signatureOf = ({ via, id, name }: Viewer): NonNullable<Decision['by']> => ({ id: `${via}:${id}`, name });

/** Whether the sender of a message is a reviewer for this asker. */
export const isReviewerOf = (config: Desks, { person, address }: Asker, asker: Asker): boolean =>
  address.platform !== 'local' && covers(config, { ...person, via: address.platform }, asker);
