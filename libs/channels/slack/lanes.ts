import type { Address } from '../../core/address.js';

/** Runs `step` once every earlier step for the same conversation has settled. */
export type Lanes = <T>(conversation: Address, step: () => Promise<T>) => Promise<T>;

export const keyOf = ({ chat, thread = '' }: Address): string => `${chat}/${thread}`;

export function createLanes(): Lanes {
  const tails = new Map<string, Promise<void>>();
  return (conversation, step) => {
    const key = keyOf(conversation);
    const result = (tails.get(key) ?? Promise.resolve()).then(step);
    const release = (): void => {
      if (tails.get(key) === tail) tails.delete(key);
    };
    const tail = result.then(release, release);
    tails.set(key, tail);
    return result;
  };
}
