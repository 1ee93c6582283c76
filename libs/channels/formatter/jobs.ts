import type { BlockContent } from 'mdast';
import type { Platform } from '../../core/address.js';
import type { Reference } from '../../core/passage.js';
import type { Doc } from '../channel.js';
import type { Block } from '../markdown/blocks.js';
import { marksIn, withSources } from '../markdown/citations.js';
import { layout } from '../markdown/layout.js';
import { paginate } from '../paginate.js';

/** What surrounds a text in its messages. */
export interface Frame {
  platform: Platform;
  sources?: readonly Reference[];
  before?: BlockContent[];
  after?: BlockContent[];
}

interface Jobs {
  pages: { given: Frame; item: Doc };
  blocks: { given: undefined; item: Block };
  marks: { given: undefined; item: number };
}

export type Kind = keyof Jobs;
export type Item<K extends Kind> = Jobs[K]['item'];

/** A text in Markdown, and the list that is wanted of it. */
export interface Job<K extends Kind = Kind> {
  kind: K;
  text: string;
  given: Jobs[K]['given'];
}

const WORK: { [K in Kind]: (doc: Doc, given: Jobs[K]['given']) => Item<K>[] } = {
  pages(doc, { platform, sources = [], before = [], after = [] }) {
    const { children } = withSources(doc, sources);
    return paginate(platform, { type: 'root', children: [...before, ...children, ...after] });
  },
  blocks: layout,
  marks: marksIn,
};

/** Does a job on the tree of its text, which it leaves unchanged. */
export const runJob = <K extends Kind>({ kind, given }: Job<K>, doc: Doc): Item<K>[] => WORK[kind](doc, given);
