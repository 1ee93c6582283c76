import { html } from 'hono/html';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { isOperator, signatureOf } from '../../../libs/review/viewer.js';
import { count, type Html, words } from './format.js';
import type { Visit } from './visit.js';

const TABS = [
  { path: '/', label: 'Overview' },
  { path: '/reviews', label: 'Reviews' },
  { path: '/sessions', label: 'Sessions' },
  { path: '/report', label: 'Report' },
  { path: '/verified', label: 'Verified' },
  { path: '/schedules', label: 'Schedules' },
  { path: '/agents', label: 'Agents', operators: true },
  { path: '/judges', label: 'Judges', operators: true },
  { path: '/audits', label: 'Audits', operators: true },
  { path: '/config', label: 'Config', operators: true },
  { path: '/account', label: 'Account', needsProvider: true },
];

const BRAND = html`<a class="brand" href="/"><img src="/assets/icon.svg" alt="" width="22" height="22">Agate</a>`;

const GUARD = html`<script src="/assets/guard.js"></script>`;

/** The script fills this in, to ask before an act that would pass over a reviewer's unsent text. */
const QUESTION = html`
  <dialog id="question" class="card" aria-labelledby="question-text">
    <p id="question-text"></p>
    <form method="dialog"><button class="primary" autofocus>Go back</button><button data-guarded>Go ahead</button></form>
  </dialog>`;

const shell = (title: string, body: Html, head: Html | '' = ''): Html => html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="color-scheme" content="light dark">
    <title>${title} · Agate</title>
    <link rel="icon" href="/assets/icon.svg">
    <link rel="stylesheet" href="/assets/console.css">
    <link rel="stylesheet" href="/assets/reviews.css">
    ${head}
    <script type="module" src="/assets/console.js"></script>
  </head>
  <body>${body}</body>
</html>`;

/** A page for someone who may not be signed in. */
export const notice = (title: string, body: Html): Html =>
  shell(title, html`<main class="notice card">${BRAND}<h1>${title}</h1>${body}</main>`);

function tabs({ req, var: { viewer, waiting, hasProvider } }: Visit): Html[] {
  const here = `/${req.path.split('/')[1]}`;
  const shown = TABS.filter((tab) => (!tab.operators || isOperator(viewer)) && (!tab.needsProvider || hasProvider));
  return shown.map(({ path, label }) => {
    const number =
      path === '/reviews' && waiting.count > 0 ? html` <span class="count">${count(waiting.count)}</span>` : '';
    return html`<a href="${path}" aria-current="${path === here ? 'page' : 'false'}">${label}${number}</a>`;
  });
}

/**
 * A page for someone who is signed in. The scripts guard every form that posts, and keep each element that has an id
 * and `data-live` up to date, if `main` holds any.
 */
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
      <form id="sign-out" method="post" action="/sign-out">
        <span class="muted">${words(viewer.name)} · ${isOperator(viewer) ? 'operator' : 'reviewer'}</span>
        <button class="quiet">Sign out</button>
      </form>
    </header>
    <p id="stale" class="banner bad" role="status" hidden></p>
    <p id="hint" role="status"></p>
    <main data-viewer="${signatureOf(viewer)?.id}">${body}</main>${QUESTION}`;
  return c.html(shell(title, whole, GUARD), status);
}
