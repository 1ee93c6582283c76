import { timingSafeEqual } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { sha256 } from '../../core/ids.js';

/** Hashes are compared, so that the time tells nothing of the secret, not even its length. */
export function hasBearer(secret: string, headers: Headers): boolean {
  const [, token = ''] = /^Bearer +(.+)$/i.exec(headers.get('authorization') ?? '') ?? [];
  return timingSafeEqual(Buffer.from(sha256(token)), Buffer.from(sha256(secret)));
}

export const isSigned = (headers: Headers): boolean => headers.has('webhook-signature');

/**
 * Checks a Standard Webhooks signature, and that it is recent. The standard's key is the secret read as Base64. Some
 * senders take the text of the secret instead, so that counts too.
 */
export function hasSignature(secret: string, headers: Headers, body: Uint8Array): boolean {
  return [undefined, { format: 'raw' } as const].some((options) => {
    try {
      new Webhook(secret, options).verify(Buffer.from(body), Object.fromEntries(headers), { jsonParse: false });
      return true;
    } catch {
      return false;
    }
  });
}
