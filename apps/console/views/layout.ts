import { html } from 'hono/html';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { isOperator } from '../../../libs/review/viewer.js';
import { count, type Html, words } from './format.js';
import type { Visit } from './visit.js';

const TABS = [
  { path: '/', label: 'Overview' },
  { path: '/reviews', label: 'Reviews' },
  { path: '/sessions', label: 'Sessions' },
  { path: '/schedules', label: 'Schedules' },
  { path: '/agents', label: 'Agents', operators: true },
  { path: '/judges', label: 'Judges', operators: true },
];

const BRAND = html`<a class="brand" href="/"><img src="/assets/icon.svg" alt="" width="22" height="22">Agate</a>`;

const shell = (title: string, body: Html): Html => html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="color-scheme" content="light dark">
    <title>${title} · Agate</title>
    <link rel="icon" href="/assets/icon.svg">
    <link rel="stylesheet" href="/assets/console.css">
    <script type="module" src="/assets/console.js"></script>
  </head>
  <body>${body}</body>
</html>`;

/** A page for someone who may not be signed in. */
export const notice = (title: string, body: Html): Html =>
  shell(title, html`<main class="notice card">${BRAND}<h1>${title}</h1>${body}</main>`);

function tabs({ req, var: { viewer, waiting } }: Visit): Html[] {
  const here = `/${req.path.split('/')[1]}`;
  return TABS.filter(({ operators }) => !operators || isOperator(viewer)).map(({ path, label }) => {
    const number =
      path === '/reviews' && waiting.count > 0 ? html` <span class="count">${count(waiting.count)}</span>` : '';
    return html`<a href="${path}" aria-current="${path === here ? 'page' : 'false'}">${label}${number}</a>`;
  });
}

/** The script keeps each element that has an id and `data-live` up to date, if `main` holds any. */
export function page(
  c: Visit,
  title: string,
  body: Html,
  status: ContentfulStatusCode = 200,
): Response | Promise<Response> {
  const { viewer } = c.var;
  const whole = html`
    <header class="top">
      ${BRAND}
      <nav id="tabs" data-live aria-label="Pages">${tabs(c)}</nav>
      <form method="post" action="/sign-out">
        <span class="muted">${words(viewer.name)} · ${isOperator(viewer) ? 'operator' : 'reviewer'}</span>
        <button class="quiet">Sign out</button>
      </form>
    </header>
    <p id="stale" class="banner bad" role="status" hidden></p>
    <main>${body}</main>`;
  return c.html(shell(title, whole), status);
}
