import type { Principal } from './principal.js';
import { principalKey } from './principal.js';

/**
 * Which later turns may be shown something that the chat has not shown: those that could have got it themselves.
 * What the chat has shown has no visibility, since it is shared by all in it.
 */
export interface Visibility {
  agent: string;
  /** Set when only one principal's turns may see it. */
  principal?: string;
  /** Set for personal data, to the one model that may be shown it. */
  personalTo?: string;
}

export interface Reader {
  agent: string;
  principal: Principal;
}

/** The one rule for all that passes from a turn to a later one. */
export function maySee({ agent, principal }: Reader, visibleTo: Visibility | undefined): boolean {
  if (!visibleTo) return true;
  return visibleTo.agent === agent && (visibleTo.principal ?? principalKey(principal)) === principalKey(principal);
}

/** For what may be shown to no later turn. No agent has an empty name. */
export const NOBODY: Visibility = { agent: '' };
