import type { Redact } from '../core/secrets.js';
import { clip } from '../core/text.js';
import { withoutSignInTokens } from '../review/sign-in.js';

/** As much as an alert or an embed can show. */
const QUOTE_CHARACTERS = 12_000;

/** What someone wrote, without any of Agate's secrets or sign-in links that it may hold. */
export const withoutSecrets = (redact: Redact, text: string): string => withoutSignInTokens(redact(text));

/** A message that is read only as background. It is cut last, so that no cut can hide a secret from redaction. */
export const quotable = (redact: Redact, text: string): string => clip(withoutSecrets(redact, text), QUOTE_CHARACTERS);
