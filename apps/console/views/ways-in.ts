import { html } from 'hono/html';
import type { Config } from '../../../libs/config/config.js';
import { BEGIN_PATH } from '../../../libs/review/company/attempt.js';
import type { Html } from './format.js';

const LINKS = html`
  <p>If you are a reviewer, send <code>!console</code> to the bot in a direct message.</p>
  <p>If you run Agate, use <code>agate console</code>.</p>`;

/** How to sign in. The button leads to `console.url`, since the provider sends the browser back to that host. */
export const waysIn = ({ console: { oidc, url = '' } }: Config): Html =>
  oidc
    ? html`
      <p><a class="button primary" href="${url}${BEGIN_PATH}">Sign in with your company account</a></p>
      <p class="muted">Or sign in with a link.</p>${LINKS}`
    : LINKS;
