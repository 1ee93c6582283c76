import { toString as textOf } from 'mdast-util-to-string';
import type { Doc } from '../channel.js';

export const plainText = (doc: Doc): string => doc.children.map((block) => textOf(block)).join('\n\n');
