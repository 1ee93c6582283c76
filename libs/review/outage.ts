import { doc, paragraph } from '../channels/markdown/build.js';
import { type Address, addressKey } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import type { NewPart } from '../store/records.js';
import type { Store } from '../store/store.js';
import { tally } from '../store/tally.js';
import { consoleLine } from './card.js';

const WINDOW_MS = 15 * 60_000;
const OWN_CARDS_PER_WINDOW = 3;

export const JUDGE_ALL = 'judge_all';
export const SHOW_CARDS = 'show_cards';

export function outageCard(address: Address, seed: string, consoleUrl?: string): NewPart {
  const text = paragraph(
    'The judge keeps failing, so answers are being held without a card each. The log says why. ' +
      'Once it works again, have them all judged in one step.',
    ...consoleLine(consoleUrl, '/reviews'),
  );
  const buttons = [
    { label: 'Judge all again', data: JUDGE_ALL, style: 'primary' as const },
    { label: 'Show the oldest', data: SHOW_CARDS },
  ];
  return {
    key: derivedId('outage', addressKey(address), seed),
    address,
    content: { kind: 'message', doc: doc(text), buttons },
  };
}

/** Counts an answer that could not be judged. Past the first few at a desk, it gives the one card that they share. */
export async function sharedCard(store: Store, desk: Address, consoleUrl?: string): Promise<NewPart | undefined> {
  const { count, window } = await tally(store, `unjudged:${addressKey(desk)}`, WINDOW_MS);
  return count > OWN_CARDS_PER_WINDOW ? outageCard(desk, String(window), consoleUrl) : undefined;
}
