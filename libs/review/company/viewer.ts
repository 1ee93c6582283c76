import type { Config } from '../../config/config.js';
import type { Viewer } from '../../store/console/access.js';
import { findTie, type Tie } from '../../store/console/ties.js';
import type { Identity } from '../../store/schemas/viewer.js';
import type { Store } from '../../store/store.js';

/** Someone who is signed in through the company's provider. */
export interface CompanyVisitor {
  viewer: Viewer;
  tie?: Tie;
}

/**
 * Who an identity is by today's config and ties: a listed operator, or else the chat account that it is tied to.
 * Whether that account is a reviewer's is for `hasSeat` to say.
 */
export async function visitorFor(
  config: Config,
  store: Store,
  identity: Identity,
): Promise<CompanyVisitor | undefined> {
  const { oidc } = config.console;
  if (oidc?.issuer !== identity.issuer) return undefined;
  const { email, name } = identity;
  const tie = await findTie(store, identity);
  if (email && oidc.operators.includes(email)) return { viewer: { via: 'oidc', id: email, name }, tie };
  return tie && { viewer: tie.account, tie };
}
