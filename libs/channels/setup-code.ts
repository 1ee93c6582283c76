import { randomInt } from 'node:crypto';

/** What a person writes to the bot during `agate init`, to show which user and chat are theirs. */
export const newSetupCode = (): string => `agate-${randomInt(100_000, 1_000_000)}`;

/** The code that a message consists of, with or without a command before it. Phones capitalise, and people quote. */
export const setupCodeIn = (text: string): string | undefined =>
  /^(?:[/!][\w@]+\s)?\W{0,9}(agate-\d{6})\W{0,9}$/i.exec(text.trim())?.[1]?.toLowerCase();

/**
 * Asks for a code in a channel and with no mention, which is a message that the bot never answers. That matters where
 * it reads history back, since its first start would find the code again.
 */
export const askInChannel = (code: string): string => `Write this in the channel, without mentioning the bot: ${code}`;
