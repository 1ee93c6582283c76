import type { Address } from '../../core/address.js';

/** Runs `step` once every earlier step for the same conversation has settled. */
export type InOrder = <T>(conversation: Address, step: () => Promise<T>) => Promise<T>;

export const conversationKey = ({ chat, thread = '' }: Address): string => `${chat}/${thread}`;

export function createInOrder(): InOrder {
  const tails = new Map<string, Promise<void>>();
  return (conversation, step) => {
    const key = conversationKey(conversation);
    const result = (tails.get(key) ?? Promise.resolve()).then(step);
    const release = (): void => {
      if (tails.get(key) === tail) tails.delete(key);
    };
    const tail = result.then(release, release);
    tails.set(key, tail);
    return result;
  };
}
