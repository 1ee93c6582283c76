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
/** Such lines are a list, unless both signs occur, as in a sum or a diff. */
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

const quoteDepth = (line: string): number => /^[ \t>]*/.exec(line)?.[0].match(/>/g)?.length ?? 0;

/** Leaves the marks of a quote that the formula is in, and a spaced `|`, which may divide the cells of a table. */
function maskFormula(formula: string): string {
  const [first = '', ...rest] = formula.split('\n');
  const depth = rest.reduce((least, line) => Math.min(least, quoteDepth(line)), Infinity);
  const maskCells = (text: string): string => text.split(' | ').map(masked).join(' | ');
  const maskLine = (line: string): string => {
    const quoteMarks = line
      .split('>', depth)
      .map((gap) => `${gap}>`)
      .join('');
    return quoteMarks + maskCells(line.slice(quoteMarks.length));
  };
  return [maskCells(first), ...rest.map(maskLine)].join('\n');
}

const TEXT_FIELDS = ['value', 'url', 'title', 'alt', 'label', 'identifier', 'lang', 'meta'];

/** Puts the masked symbols back, in place. */
export function unmaskLiterals(node: Nodes): void {
  for (const [field, value] of Object.entries(node)) {
    if (typeof value === 'string' && TEXT_FIELDS.includes(field)) Object.assign(node, { [field]: unmasked(value) });
  }
  if ('children' in node) node.children.forEach(unmaskLiterals);
}
