import { fromMarkdown, type Options, type Extension as TreeExtension } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { cjkFriendlyExtension } from 'micromark-extension-cjk-friendly';
import { gfm } from 'micromark-extension-gfm';
import { withinCpuTime } from '../../core/interrupt.js';
import type { Doc } from '../channel.js';
import { plainDoc } from './build.js';
import { layout } from './layout.js';
import { maskLiterals, unmaskLiterals } from './literals.js';
import { MAX_NESTING, resolve } from './resolve.js';

type Extension = NonNullable<Options['extensions']>[number];

const MAX_LENGTH = 500_000;
/** Of the characters `*`, `_`, `~`, `[` and `]` outside code. Pairing them takes quadratic time. */
const MAX_MARKS_PER_PARAGRAPH = 2000;
/** Several times what ordinary Markdown needs. micromark has more quadratic paths than other limits could name. */
const timeLimitMs = (length: number): number => 2000 + Math.ceil(length / 25);

const ONE_PLAIN_LINE = /^\p{L}[^\\`*_~[<&@\p{Cc}]*$/u;
const LINK_OR_TRAILING_SPACE = /:\/\/|www\.| $/i;
const DEEP_LINE = new RegExp(String.raw`^(?:[ \t]*(?:>|(?:[-+*]|\d{1,9}[.)])[ \t])){${MAX_NESTING}}`, 'm');

const SYNTAX: Extension[] = [
  // A single tilde means "about" far more often than it strikes out.
  gfm({ singleTilde: false }),
  cjkFriendlyExtension(),
  // Like HTML's tags, its entities are shown as typed, or "write &lt; for <" would lose its point.
  { disable: { null: ['characterReference'] } },
];
// GFM's one transform is a second search for bare links, in quadratic time. `spansOf` finds those anyway.
const GFM_TREE = gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] }));

/** Keeps each item's own number. Markdown keeps only the first, and counts on from it. */
const ITEM_NUMBERS: TreeExtension = {
  exit: {
    listItemValue(token) {
      const item = this.stack.at(-1);
      if (item?.type === 'listItem') item.data = { number: Number(this.sliceSerialize(token)) };
    },
  },
};
const TREE = [...GFM_TREE, ITEM_NUMBERS];

/**
 * Reads GitHub-flavoured Markdown into a tree that needs no definitions and holds no positions. It never throws: text
 * that is past a limit of length, nesting, marks or time comes back whole, as one plain paragraph. It can take seconds,
 * so call it through `formatter/format.ts`.
 */
export function parseMarkdown(text: string): Doc {
  if (text.length > MAX_LENGTH || DEEP_LINE.test(text)) return plainDoc(text);
  if (ONE_PLAIN_LINE.test(text) && !LINK_OR_TRAILING_SPACE.test(text)) return plainDoc(text);
  try {
    return withinCpuTime(timeLimitMs(text.length), () => {
      const tree = fromMarkdown(maskLiterals(text), { extensions: [...SYNTAX, markLimit()], mdastExtensions: TREE });
      unmaskLiterals(tree);
      const doc = resolve(tree);
      // An answer such as "#" is all markup.
      return layout(doc).length > 0 ? doc : plainDoc(text);
    });
  } catch {
    return plainDoc(text);
  }
}

/** A syntax extension that matches nothing, and only counts. Each paragraph and cell has a tokenizer of its own. */
function markLimit(): Extension {
  let paragraph: unknown;
  let marks = 0;
  return {
    text: Object.fromEntries(
      [...'*_~[]'].map((mark) => [
        mark.charCodeAt(0),
        {
          tokenize(_effects, _ok, nok) {
            marks = this === paragraph ? marks + 1 : 1;
            paragraph = this;
            if (marks > MAX_MARKS_PER_PARAGRAPH) throw new RangeError('Too many marks in one paragraph');
            return nok;
          },
        },
      ]),
    ),
  };
}
