import { fromMarkdown, type Options } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { cjkFriendlyExtension } from 'micromark-extension-cjk-friendly';
import { gfm } from 'micromark-extension-gfm';
import { withinCpuTime } from '../../core/interrupt.js';
import type { Doc } from '../channel.js';
import { plainDoc } from './build.js';
import { layout } from './layout.js';
import { MAX_NESTING, resolve } from './resolve.js';

type Extension = NonNullable<Options['extensions']>[number];

const MAX_LENGTH = 500_000;
/** Of the characters `*`, `_`, `~`, `[` and `]` outside code. Pairing them takes quadratic time. */
const MAX_MARKS_PER_PARAGRAPH = 2000;
/** Several times what ordinary Markdown needs. micromark has more quadratic paths than other limits could name. */
const timeLimitMs = (length: number): number => 2000 + Math.ceil(length / 100);

const ONE_PLAIN_LINE = /^\p{L}[^\\`*_~[<&@\p{Cc}]*$/u;
const LINK_OR_TRAILING_SPACE = /:\/\/|www\.| $/i;
const DEEP_LINE = new RegExp(String.raw`^(?:[ \t]*(?:>|(?:[-+*]|\d{1,9}[.)])[ \t])){${MAX_NESTING}}`, 'm');

/** A name that is called, has several words or is well known. Any other `__word__` is bold. */
const DUNDER =
  /^__([a-z]+__\(|([a-z]+_[a-z_]+|init|main|name|file|dict|class|call|str|repr|len|eq|future|pycache|tests|proto)__\W)$/;

const SYNTAX = [
  // A single tilde means "about" far more often than it strikes out.
  gfm({ singleTilde: false }),
  cjkFriendlyExtension(),
  // 2*3*4 and __init__.py hold no emphasis.
  literal('*', { before: /\d/, each: /\*/, whole: /^\*+\d$/ }),
  literal('_', { before: /\W/, each: /\w/, whole: DUNDER }),
];
// GFM's one transform is a second search for bare links, in quadratic time. `spansOf` finds those anyway.
const TREE = gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] }));

/**
 * Reads GitHub-flavoured Markdown into a tree that needs no definitions and holds no positions. It never throws: text
 * that is past a limit of length, nesting, marks or time comes back whole, as one plain paragraph.
 */
export function parseMarkdown(text: string): Doc {
  if (text.length > MAX_LENGTH || DEEP_LINE.test(text)) return plainDoc(text);
  if (ONE_PLAIN_LINE.test(text) && !LINK_OR_TRAILING_SPACE.test(text)) return plainDoc(text);
  try {
    return withinCpuTime(timeLimitMs(text.length), () => {
      const doc = resolve(fromMarkdown(text, { extensions: [...SYNTAX, markLimit()], mdastExtensions: TREE }));
      // An answer such as "#" is all markup.
      return layout(doc).length > 0 ? doc : plainDoc(text);
    });
  } catch {
    return plainDoc(text);
  }
}

/** Takes a run of `each` that starts at `mark` as text, if the run and the next character match `whole`. */
function literal(mark: string, { before, each, whole }: Record<'before' | 'each' | 'whole', RegExp>): Extension {
  const character = (code: number | null): string => (code === null || code < 0 ? ' ' : String.fromCharCode(code));
  return {
    text: {
      [mark.charCodeAt(0)]: {
        tokenize(effects, ok, nok) {
          if (!before.test(character(this.previous))) return nok;
          let run = '';
          const next: typeof ok = (code) => {
            if (run === '') effects.enter('data');
            run += character(code);
            if (each.test(character(code))) {
              effects.consume(code);
              return next;
            }
            effects.exit('data');
            return whole.test(run) ? ok(code) : nok(code);
          };
          return next;
        },
      },
    },
  };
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
