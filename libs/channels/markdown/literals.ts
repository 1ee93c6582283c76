import type { Nodes } from 'mdast';
import { FORMULA } from './formulas.js';

// Markdown would take the symbols of a formula, a path or an expression for markup, and drop them. So they are masked
// while the text is parsed, and put back afterwards. A mask that falls inside code does no harm, and one that falls on
// real markup only shows it as typed. Every pattern here takes linear time.

/** Unicode keeps 32 noncharacters for a program's internal use, and ASCII has 32 punctuation marks. */
const PUNCTUATION = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~';
const FIRST_MASK = 0xfdd0;
const MASKS = /[\ufdd0-\ufdef]/g;

const masked = (text: string): string =>
  text.replace(/[!-/:-@[-`{-~]/g, (mark) => String.fromCharCode(FIRST_MASK + PUNCTUATION.indexOf(mark)));

const unmasked = (text: string): string =>
  text.replace(MASKS, (mask) => PUNCTUATION.charAt(mask.charCodeAt(0) - FIRST_MASK));

/** From a drive letter, or a backslash that can be no escape. It goes on over the spaces in a folder's name. */
const PATH = /(?:\b[a-z]:\\|\\(?=[\p{L}\d]))(?:[^\s`|[\]]|(?: [\p{L}\d(][\p{L}\d().-]*){1,3}\\)*/giu;
/** The lines of a list, unless they have both signs, as those of a sum or a diff do. */
const SIGNED_LINES = /^(?:[-+] .*(?:\r?\n|$))+/gm;

const LITERALS = new RegExp(
  [
    // A backslash before anything but a mark that writers do escape, as in \\server, \, and \.txt
    /\\\\+|\\(?![*_`~[\]<>#|$+.\r\n-])|(?<!\d)\\(?=\.)|¯\\_\(ツ\)_/,
    // 2*3, a*b, (a+b)*c and x**2
    /(?<=[A-Za-z\d)])\*(?=[A-Za-z\d(])|(?<=[A-Za-z\d)])\*+(?=\d)/,
    // src/**/*.ts, a.*b, COUNT(*) and "*"
    /(?<=\/)\*+(?=\/|\.\w)|\*\*(?=\/\*[./])|(?<=\.)\*(?=\w)|\(\*\)|"\*"|'\*'/,
    // A name such as __init__ that is called, has several words or is well known. Any other __word__ is bold.
    /\b__[a-z]+__(?=\()/,
    /\b__(?:[a-z]+_[a-z_]+|init|main|name|file|dict|class|call|str|repr|len|eq|future|pycache|tests|proto)__\b/,
    // handlers[name](event) and vector<std::string> hold no link.
    /(?<=\w)\[(?=[^[\]\n]*\]\((?!<?https?:|mailto:))|<(?!https?:|mailto:)(?=[A-Za-z][\w+.-]{1,31}:)/,
    // A sign on a line of its own underlines no heading, and >5 starts no quote.
    /^[ \t]*(?:==?|-)[ \t]*$|>(?=[=\d])(?<=(?:^|[ \t])>)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

/** Throws a `RangeError` if the text holds a mask already, which could not be told from ours. */
export function maskLiterals(text: string): string {
  if (text.search(MASKS) >= 0) throw new RangeError('The text holds a noncharacter');
  return text
    .replace(FORMULA, maskFormula)
    .replace(PATH, (path) => path.replace(/\\|(?<!\*)\*+(?=\.?[\w\\])/g, masked))
    .replace(SIGNED_LINES, (lines) => (/^-/m.test(lines) && /^\+/m.test(lines) ? lines.replace(/^./gm, masked) : lines))
    .replace(LITERALS, masked);
}

/** Leaves the marks of a quote that the formula is in, and a spaced `|`, which may divide the cells of a table. */
function maskFormula(formula: string): string {
  const lines = formula.split('\n');
  const quotes = lines.slice(1).map((line) => /^[ \t>]*/.exec(line)?.[0].split('>').length ?? 1);
  const depth = quotes.reduce((least, count) => Math.min(least, count - 1), quotes.length > 0 ? Infinity : 0);
  return lines
    .map((line, index) => {
      const start = index === 0 || depth === 0 ? 0 : line.split('>', depth).join('>').length + 1;
      return line.slice(0, start) + line.slice(start).split(' | ').map(masked).join(' | ');
    })
    .join('\n');
}

const TEXT_FIELDS = ['value', 'url', 'title', 'alt', 'label', 'identifier', 'lang', 'meta'];

/** Puts the masked symbols back, in place. */
export function unmaskLiterals(node: Nodes): void {
  for (const [field, value] of Object.entries(node)) {
    if (typeof value === 'string' && TEXT_FIELDS.includes(field)) Object.assign(node, { [field]: unmasked(value) });
  }
  if ('children' in node) node.children.forEach(unmaskLiterals);
}
