import type { Opening } from '../agent/state.js';
import { isUndecided } from '../config/bindings.js';
import type { Claim } from './claim.js';
import type { Ending } from './draft.js';
import { stop } from './endings.js';
import { decideBinding } from './memberships.js';
import { ACCESS_CHANGED, ACCESS_UNKNOWN } from './notices.js';
import { agentFor } from './opening.js';

/**
 * The ending of a turn whose asker has lost its agent, and nothing while they have it. An answer holds what the turn
 * has read, so this is asked before one is sent.
 */
export async function endingIfAccessLost(claim: Claim, opening: Opening): Promise<Ending | undefined> {
  const { config } = claim;
  await decideBinding(claim, opening);
  if (agentFor(config, opening) === opening.agent) return undefined;
  const notice = isUndecided(config, opening.asker) ? ACCESS_UNKNOWN : ACCESS_CHANGED;
  return stop(claim, opening.id, 'input_blocked', { notice });
}
