import { isProbablyReaderable, Readability } from '@mozilla/readability';
import { convert, type FormatCallback } from 'html-to-text';
import { parseHTML } from 'linkedom';
import type { Document } from './extract.js';

/** Readability's time grows faster than the page, so a page beyond this is shown whole. */
const ARTICLE_ELEMENTS = 30_000;
const MAX_DEPTH = 500;

/** Left alone, the cells of a row would run together. */
const cell: FormatCallback = (element, walk, builder) => {
  walk(element.children, builder);
  builder.addInline(' | ');
};

const linkFrom =
  (page: string): FormatCallback =>
  (element, walk, builder) => {
    walk(element.children, builder);
    const href: string = element.attribs?.href ?? '#';
    const target = href.startsWith('#') ? null : URL.parse(href, page);
    if (target && /^(https?|mailto):$/.test(target.protocol)) builder.addInline(` [${target.href}]`);
  };

function articleIn(html: string): { title: string; body?: string } {
  const { document } = parseHTML(html);
  const title: string = document.querySelector('title')?.textContent ?? '';
  try {
    if (!isProbablyReaderable(document)) return { title };
    return {
      title,
      body: new Readability(document, { maxElemsToParse: ARTICLE_ELEMENTS }).parse()?.content ?? undefined,
    };
  } catch {
    return { title };
  }
}

/** The title, then the article or, on a page that is none, all of its text. Links keep their addresses. */
export function htmlText({ html, url }: Document & { kind: 'html' }): string {
  const { title, body = html } = articleIn(html);
  const text = convert(body, {
    wordwrap: false,
    limits: { maxDepth: MAX_DEPTH },
    formatters: { cell, link: linkFrom(url) },
    selectors: [
      { selector: 'a', format: 'link' },
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...['td', 'th'].map((selector) => ({ selector, format: 'cell' })),
      ...['img', 'svg', 'title', 'template'].map((selector) => ({ selector, format: 'skip' })),
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
    ],
  });
  return `${title.trim()}\n\n${text}`.trim();
}
