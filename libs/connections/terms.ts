import { sha256 } from '../core/ids.js';
import { normalized } from '../core/text.js';

/** How long a turn waits for a sign-in, a link works, and a code can be entered. */
export const SIGN_IN_MINUTES = 10;
export const SIGN_IN_MS = SIGN_IN_MINUTES * 60_000;
/** For one person, within that time. */
export const MAX_LINKS = 10;
export const CODE_DIGITS = 8;
export const MAX_TRIES = 5;

/** The route on the console's port to which a browser comes back. */
export const CALLBACK_PATH = '/connect/callback';

/** What the data of each button begins with. */
export const ENTER_CODE = 'code';
export const NEW_LINK = 'relink';

export const hashOfCode = (signInId: string, typed: string): string =>
  sha256(`${signInId} ${normalized(typed, 'NFKC').replace(/\D/g, '')}`);
