import { createHash, randomBytes } from 'node:crypto';
import type { Place } from './address.js';

const ID_LENGTH = 24;

export const sha256 = (data: string | Uint8Array): string => createHash('sha256').update(data).digest('hex');

/** Short enough for a Discord nonce and for a Telegram button. */
export const newId = (): string => randomBytes(ID_LENGTH / 2).toString('hex');

/** The same parts always give the same id. */
export const derivedId = (...parts: (string | number)[]): string => sha256(JSON.stringify(parts)).slice(0, ID_LENGTH);

/** Stored sessions are found by this value, so its recipe can never change. */
export const sessionIdOf = (account: string, { platform, chat, thread = '' }: Place): string =>
  derivedId(platform, account, chat, thread);
