import type { Doc } from '../channel.js';
import { unformatted } from './blocks.js';
import { layout } from './layout.js';

/** A page without markup. */
export const plainText = (doc: Doc): string => unformatted(layout(doc));
