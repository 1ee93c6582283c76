import type { Address, Place } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import type { NewPart } from '../store/records.js';
import type { Doc } from './channel.js';
import { plainDoc } from './markdown/build.js';
import { paginate } from './paginate.js';

/** A text as outbox parts. The same `seed` gives the same keys, and the outbox takes each key once. */
export function partsFor(address: Place, text: Doc | string, seed: string, turnId?: string): NewPart[] {
  if (address.platform === 'local') return [];
  return partsOfPages(
    address,
    paginate(address.platform, typeof text === 'string' ? plainDoc(text) : text),
    seed,
    turnId,
  );
}

export const partsOfPages = (address: Address, pages: Doc[], seed: string, turnId?: string): NewPart[] =>
  pages.map((doc, page) => ({ key: derivedId(seed, page), address, content: { kind: 'message', doc }, turnId }));
