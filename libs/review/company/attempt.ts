import { createHmac } from 'node:crypto';
import type { Store } from '../../store/store.js';
import { tally } from '../../store/tally.js';
import { newSecret } from '../sign-in.js';

// One trip to the provider and back. All of its secrets are derived from a cookie of the browser that set out. So no
// other browser can finish it, any process of a fleet can, and a stranger who begins one makes Agate store nothing.

export const BEGIN_PATH = '/sign-in/company';
export const REDIRECT_PATH = '/sign-in/callback';
export const ATTEMPT_MINUTES = 10;
const ATTEMPT_MS = ATTEMPT_MINUTES * 60_000;

export type Purpose = 'sign-in' | 'tie';

export interface Attempt {
  purpose: Purpose;
  state: string;
  nonce: string;
  codeVerifier: string;
}

export const newAttemptCookie = (purpose: Purpose): string => `${purpose}.${Date.now() + ATTEMPT_MS}.${newSecret()}`;

/**
 * Nothing, if the cookie is missing or too old. A tie's secrets also depend on `session`, the cookie of the reviewer's
 * sign-in, so someone who plants an attempt of their own in that browser cannot tie themselves to the reviewer.
 */
export function attemptFrom(cookie: string, session: string): Attempt | undefined {
  const [, purpose, expiresAt] = /^(sign-in|tie)\.(\d+)\.[0-9a-f]{64}$/.exec(cookie) ?? [];
  if ((purpose !== 'sign-in' && purpose !== 'tie') || Number(expiresAt) <= Date.now()) return undefined;
  const derive = (use: string): string =>
    createHmac('sha256', cookie)
      .update(purpose === 'tie' ? `${use} ${session}` : use)
      .digest('base64url');
  return { purpose, state: derive('state'), nonce: derive('nonce'), codeVerifier: derive('verifier') };
}

/** Returns false if it has been spent before. The mark outlasts the attempt, even where clocks differ. */
export const spendAttempt = async (store: Store, { state }: Attempt): Promise<boolean> =>
  (await tally(store, `company-sign-in:${state}`, 2 * ATTEMPT_MS)).count === 1;
