import { convert, type FormatCallback, type HtmlToTextOptions } from 'html-to-text';

const MAX_DEPTH = 500;

/** Only what says itself that it is no content. A guess at the article would drop prices, warnings and replies. */
const SKIPPED = ['nav', '[role=navigation]', 'img', 'svg', 'template'];
const LINES = ['tr', 'dt', 'dd', 'caption', 'figcaption', 'summary', 'legend', 'address', 'option'];
/** Unmarked, 10⁶ would read as 106, and a price that is struck out would run into the new one. */
const MARKED = { sup: ['^', ''], sub: ['_', ''], del: ['~~', '~~ '], s: ['~~', '~~ '] };

/** Left alone, the cells of a row would run together. */
const cell: FormatCallback = (element, walk, builder) => {
  walk(element.children, builder);
  builder.addInline(' | ');
};

const linkFrom =
  (page: string | undefined): FormatCallback =>
  (element, walk, builder) => {
    walk(element.children, builder);
    const href: string = element.attribs?.href ?? '#';
    const target = href.startsWith('#') ? null : URL.parse(href, page);
    if (target && /^(https?|mailto):$/.test(target.protocol)) builder.addInline(` [${target.href}]`);
  };

export const PAGE_OPTIONS: HtmlToTextOptions = {
  baseElements: { selectors: [] },
  wordwrap: false,
  limits: { maxDepth: MAX_DEPTH },
  formatters: { cell },
  selectors: [
    { selector: 'title', format: 'block' },
    ...SKIPPED.map((selector) => ({ selector, format: 'skip' })),
    ...LINES.map((selector) => ({
      selector,
      format: 'block',
      options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
    })),
    ...['td', 'th'].map((selector) => ({ selector, format: 'cell' })),
    ...Object.entries(MARKED).map(([selector, [prefix, suffix]]) => ({
      selector,
      format: 'inlineSurround',
      options: { prefix, suffix },
    })),
    ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
  ],
};

/** The title, and all of the page's text but its menus. Links keep their addresses. */
export const htmlText = (html: string, url: string | undefined): string =>
  convert(html, {
    ...PAGE_OPTIONS,
    formatters: { ...PAGE_OPTIONS.formatters, link: linkFrom(url) },
    selectors: [{ selector: 'a', format: 'link' }, ...(PAGE_OPTIONS.selectors ?? [])],
  }).trim();
