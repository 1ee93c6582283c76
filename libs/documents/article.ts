import { convert, type FormatCallback, type HtmlToTextOptions } from 'html-to-text';
import { PAGE_OPTIONS } from './html.js';

/** What stands around the content of every page of a site. */
const FURNITURE = [
  'title',
  'footer',
  'body > header',
  '[role=banner]',
  '[role=contentinfo]',
  '[role=search]',
  '#footer',
  '.footer',
  '#sidebar',
  '.sidebar',
  'a.headerlink',
  'a.hash-link',
  'a.header-anchor',
];

/** Writes an element on one line, between two marks. */
const oneLine =
  (before: string, after: string, breaks: number): FormatCallback =>
  (element, walk, builder) => {
    builder.openBlock({ leadingLineBreaks: breaks });
    walk(element.children, builder);
    builder.closeBlock({
      trailingLineBreaks: breaks,
      blockTransform: (text) => text.trim() && `${before}${text.replace(/\s+/g, ' ').trim()}${after}`,
    });
  };

const code: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ isPre: true, leadingLineBreaks: 2 });
  walk(element.children, builder);
  builder.closeBlock({ trailingLineBreaks: 2, blockTransform: (text) => `\`\`\`\`\n${text.trimEnd()}\n\`\`\`\`` });
};

/** Closes the gaps that paragraphs in cells leave between rows, and puts a rule under the first row. */
const table: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 2 });
  walk(element.children, builder);
  builder.closeBlock({
    trailingLineBreaks: 2,
    blockTransform: (text) =>
      text
        .replace(/\|\n\n+(?=\| )/g, '|\n')
        .replace(/^\| .*/m, (row) => `${row}\n|${' --- |'.repeat(Math.max(row.split('|').length - 2, 1))}`),
  });
};

/** A row that holds headings or tables lays out a page, and is no row of data. */
const row: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 1 });
  walk(element.children, builder);
  builder.closeBlock({
    trailingLineBreaks: 1,
    blockTransform: (text) => (/^(#+ |\| --- \||````)/m.test(text) ? text : `| ${text.replace(/\s+/g, ' ').trim()}`),
  });
};

const LEVELS = [1, 2, 3, 4, 5, 6];

const OPTIONS: HtmlToTextOptions = {
  ...PAGE_OPTIONS,
  formatters: {
    ...PAGE_OPTIONS.formatters,
    ...Object.fromEntries(LEVELS.map((level) => [`h${level}`, oneLine(`${'#'.repeat(level)} `, '', 2)])),
    code,
    grid: table,
    row,
  },
  selectors: [
    ...(PAGE_OPTIONS.selectors ?? []),
    ...FURNITURE.map((selector) => ({ selector, format: 'skip' })),
    ...LEVELS.map((level) => ({ selector: `h${level}`, format: `h${level}` })),
    { selector: 'a', format: 'inline' },
    { selector: 'pre', format: 'code' },
    { selector: 'table', format: 'grid' },
    { selector: 'tr', format: 'row' },
  ],
};

/** A page's own content as Markdown, with its title as front matter. Where the page marks its main part, only that. */
export function htmlArticle(html: string): string {
  const within = (selectors: string[], options: HtmlToTextOptions): string =>
    convert(html, { ...options, baseElements: { selectors, returnDomByDefault: selectors.length === 0 } }).trim();
  const content = within(['main', '[role=main]'], OPTIONS) || within([], OPTIONS);
  if (!content) return '';
  const title = within(['title'], { wordwrap: false, limits: { ...PAGE_OPTIONS.limits, maxBaseElements: 1 } });
  return title ? `---\ntitle: ${JSON.stringify(title)}\n---\n${content}` : content;
}
