import type { Handler } from 'hono';
import { html } from 'hono/html';
import { SIGN_IN_MINUTES } from '../../../libs/connections/terms.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { words } from '../views/format.js';
import { notice } from '../views/layout.js';

const AGAIN = html`<p>To try again, press <b>Send a new link</b> under the bot's message.</p>`;

/** Where a person's browser comes back from signing in to an MCP server. It needs no sign-in to the console. */
export const callbackPage =
  (runtime: Runtime): Handler =>
  async (c) => {
    const { takeCallback } = await import('../../../libs/connections/callback.js');
    const arrival = await takeCallback(runtime, new URL(c.req.url).searchParams);
    switch (arrival.kind) {
      case 'spent': {
        const why = html`<p>A link works once, within ${SIGN_IN_MINUTES} minutes. If someone else has used yours, nothing is connected.</p>`;
        return c.html(notice('This link no longer works', html`${why}${AGAIN}`), 410);
      }
      case 'failed':
        return c.html(notice('You are not signed in', html`<p>${words(arrival.why)}</p>${AGAIN}`), 400);
      case 'code': {
        const { code, server, name, owner } = arrival;
        const body = html`
          <p>Go back to the bot's direct message, press <b>Enter the code</b>, and type:</p>
          <h2><code>${code}</code></h2>
          <p>The bot will then use your ${server} account whenever <b>${words(name)}</b> (${owner}) asks it to.</p>
          <p class="banner warn">If that is not you, or if someone passed you this link, close this page and tell nobody the code. Nothing is connected without it.</p>`;
        return c.html(notice('One more step', body));
      }
    }
  };
