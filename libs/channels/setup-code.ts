import { randomInt } from 'node:crypto';

/** What a person writes to the bot during `agate init`, to show which user and chat are theirs. */
export const newSetupCode = (): string => `agate-${randomInt(100_000, 1_000_000)}`;

/** The code that a message consists of, with or without a command before it. Phones capitalise, and people quote. */
export const setupCodeIn = (text: string): string | undefined =>
  /^(?:[/!][\w@]+\s)?\W{0,9}(agate-\d{6})\W{0,9}$/i.exec(text.trim())?.[1]?.toLowerCase();
