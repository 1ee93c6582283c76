import type { Doc } from '../channel.js';
import { joinBlocks, layout, lead } from './layout.js';
import { spelledOut } from './spans.js';

/** A page without markup, for when a platform refuses it. It is not escaped for any of them. */
export function plainText(doc: Doc): string {
  return joinBlocks(layout(doc), (block) =>
    block.kind === 'code' ? block.text : lead(block) + block.spans.map(spelledOut).join(''),
  );
}
