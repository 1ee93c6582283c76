import { deskOf } from '../config/bindings.js';
import type { Config, Desk } from '../config/config.js';
import type { Asker } from '../core/address.js';
import type { Viewer } from '../store/console/access.js';
import type { Scope } from '../store/console/scope.js';
import type { Decision } from '../store/records.js';

// Today's config says who may see and decide, whatever it said when a card was posted or a link was made.

type Desks = Pick<Config, 'bindings' | 'review'>;

export const isOperator = ({ via }: Viewer): boolean => via === 'cli' || via === 'oidc';

const sitsAt = ({ via, id }: Viewer, desk: Desk | undefined): boolean =>
  desk?.chat.platform === via && desk.reviewers.includes(id);

export const hasSeat = ({ bindings, review }: Desks, viewer: Viewer): boolean =>
  isOperator(viewer) || sitsAt(viewer, review.desk) || bindings.some((binding) => sitsAt(viewer, binding.review));

export const covers = (config: Desks, viewer: Viewer, asker: Asker): boolean =>
  isOperator(viewer) || sitsAt(viewer, deskOf(config, asker));

/** `covers`, for the database to apply. */
export function scopeOf({ bindings, review }: Desks, viewer: Viewer): Scope {
  if (isOperator(viewer)) return 'all';
  return {
    bindings: bindings.map((binding) => ({ binding, covered: sitsAt(viewer, binding.review ?? review.desk) })),
    otherwise: sitsAt(viewer, review.desk),
  };
}

export const signatureOf = ({ via, id, name }: Viewer): NonNullable<Decision['by']> => ({ id: `${via}:${id}`, name });

/** Whether the sender of a message is a reviewer for this asker. */
export const isReviewerOf = (config: Desks, { person, address }: Asker, asker: Asker): boolean =>
  address.platform !== 'local' && covers(config, { ...person, via: address.platform }, asker);
