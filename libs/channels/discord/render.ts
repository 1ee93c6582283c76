import { type Block, type CodeBlock, joinBlocks, lead, type TextBlock } from '../markdown/blocks.js';
import { type Span, spelledOut } from '../markdown/spans.js';
import { bareUrls } from '../markdown/urls.js';

export const MAX_CONTENT_LENGTH = 2000;

/** Discord has no longer fences and no escapes in code, so a zero-width space keeps marks from running together. */
const SEPARATOR = '\u200b';
const MAX_HEADING = 3;
/** Outermost first. */
const MARKS = [
  ['strike', '~~'],
  ['bold', '**'],
  ['italic', '*'],
] as const;
/**
 * Discord does not mask a link whose label has brackets, a line break, a mention or another URL in it. It reads markup
 * in a label but no escapes, so a label must also be free of marks. An underscore inside a word is none.
 */
const UNFIT_FOR_LABEL =
  /[[\]\n<@\\*`]|:\/\/|~~|\|\||(?<![A-Za-z\d])_|_(?![A-Za-z\d])|:[a-z]\w*:|^\s*(?:[-+]|>+|-?#+|\d+\.)\s/;

/** `@everyone` is left as typed: it is `allowed_mentions` that keeps it from pinging. */
export function render(blocks: Block[]): string {
  const keepNumbers = skipsNumbers(blocks);
  return joinBlocks(blocks, (block) => (block.kind === 'code' ? fenced(block) : prose(block, keepNumbers)));
}

/** Whether some list does not count up by one. Discord would number it afresh from its first item. */
function skipsNumbers(blocks: Block[]): boolean {
  const latest: TextBlock['marker'][] = [];
  return blocks.some((block) => {
    latest.length = block.depth + 1;
    if (block.kind === 'code' || block.marker === undefined) return false;
    const before = latest[block.depth];
    latest[block.depth] = block.marker;
    return typeof before === 'number' && typeof block.marker === 'number' && block.marker !== before + 1;
  });
}

/** Makes text show as typed. A URL stays whole and clickable, in the angle brackets that suppress its preview. */
export function escapeText(text: string): string {
  let escaped = '';
  let from = 0;
  for (const { url, at } of bareUrls(text)) {
    escaped += `${escapeMarks(text.slice(from, at))}<${url}>`;
    from = at + url.length;
  }
  return escaped + escapeMarks(text.slice(from));
}

function escapeMarks(text: string): string {
  return text
    .replace(/[\\*_~`|[<]|:(?=[a-z]\w*:)/g, '\\$&')
    .replace(/^([ \t]*)([-+#>])/gm, '$1\\$2')
    .replace(/^([ \t]*\d+)\.(?!\S)/gm, '$1\\.');
}

const fenced = ({ text, language = '' }: CodeBlock): string =>
  `\`\`\`${language}\n${text.replace(/`(?=``)/g, `\`${SEPARATOR}`)}\n\`\`\``;

function prose(block: TextBlock, keepNumbers: boolean): string {
  const { heading, depth, spans } = block;
  if (heading && heading <= MAX_HEADING && depth === 0 && !spans.some(({ text }) => text.includes('\n'))) {
    return `${'#'.repeat(heading)} ${styled(spans.map((span) => ({ ...span, bold: false })))}`;
  }
  const marker = lead(block, '-');
  return (
    (keepNumbers ? marker.replace('.', '\\.') : marker) + styled(spans).replaceAll('\n', `\n${'   '.repeat(depth)}`)
  );
}

/** Puts one pair of marks around each run of spans that share a style. */
function styled(spans: Span[], level = 0): string {
  const entry = MARKS[level];
  if (!entry) return joinApart(spans.map(inline));
  const [style, mark] = entry;
  const runs: { marked: boolean; spans: Span[] }[] = [];
  for (const span of spans) {
    // Code and URLs cannot be escaped, and a mark in one would end the style early.
    const marked = span[style] === true && !(span.code ? span.text : span.url)?.match(/[*\\]|~~/);
    const last = runs.at(-1);
    if (last?.marked === marked) last.spans.push(span);
    else runs.push({ marked, spans: [span] });
  }
  return joinApart(runs.map((run) => wrap(styled(run.spans, level + 1), run.marked ? mark : '')));
}

/** Marks work only when they touch the text, so white space stays outside them. */
function wrap(text: string, mark: string): string {
  const core = text.trim();
  if (!mark || !core) return text;
  const start = text.length - text.trimStart().length;
  return text.slice(0, start) + mark + core + mark + text.slice(start + core.length);
}

function joinApart(pieces: string[]): string {
  const collides = (piece: string, before = ''): boolean => /^[*`]/.test(piece) && before.endsWith(piece.charAt(0));
  return pieces.map((piece, index) => (collides(piece, pieces[index - 1]) ? SEPARATOR + piece : piece)).join('');
}

function inline(span: Span): string {
  const { text, url } = span;
  if (span.code) return text.includes('`') ? `\`\` ${text.replace(/`(?=`)/g, `\`${SEPARATOR}`)} \`\`` : `\`${text}\``;
  if (!url) return escapeMarks(text);
  if (text === url) return `<${url}>`;
  if (/^mailto:/i.test(url)) return escapeText(spelledOut(span));
  // A footnote such as [1] keeps its brackets outside the label.
  if (/^\[\d+\]$/.test(text)) return `\\[${inline({ text: text.slice(1, -1), url })}]`;
  if (UNFIT_FOR_LABEL.test(text)) return `${escapeText(text)} (<${url}>)`;
  return `[${text}](<${url.replaceAll('(', '%28').replaceAll(')', '%29')}>)`;
}
