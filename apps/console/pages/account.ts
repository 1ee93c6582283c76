import { Hono } from 'hono';
import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { isOperator, signatureOf } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { allTies, dropTiesOf, type Tie, tiesOf } from '../../../libs/store/console/ties.js';
import { isChatViewer } from '../../../libs/store/schemas/viewer.js';
import { dateTime, empty, type Html, words } from '../views/format.js';
import { notice, page } from '../views/layout.js';
import { notFound, parsed, type SignedIn, type Site, type Visit } from '../views/visit.js';
import { beginAttempt, oidcOf } from './company-sign-in.js';

const untieSchema = z.object({ account: z.string() });

const tieView = ({ account, identity, usedAt }: Tie, zone: string): Html => html`
  <form class="card tie" method="post" action="/account/untie">
    <p>
      <b>${words(account.name)}</b> (${signatureOf(account).id}) is tied to <b>${words(identity.email ?? identity.name)}</b>.
      <span class="muted">${identity.issuer} · last used ${dateTime(usedAt, zone)}</span>
    </p>
    <input type="hidden" name="account" value="${signatureOf(account).id}">
    <button>Untie</button>
  </form>`;

const offer = ({ var: { viewer } }: Visit): Html => html`
  <form class="card tie" method="post" action="/account/tie">
    <p>
      Tie your company account to <b>${words(viewer.name)}</b> (${signatureOf(viewer).id}), and you can sign in without a link.
      <span class="muted">Go on only if that chat account is yours.</span>
    </p>
    <button class="primary">Tie my company account</button>
  </form>`;

/** A reviewer ties and unties their own company account here. An operator sees every tie, and can undo any. */
export function accountPages(runtime: Runtime): Site {
  const { config, store, log } = runtime;
  const visibleTies = ({ var: { viewer } }: Visit): Promise<Tie[]> =>
    isOperator(viewer) ? allTies(store) : tiesOf(store, { platform: viewer.via, id: viewer.id });

  return new Hono<SignedIn>()
    .get('/', async (c) => {
      oidcOf(config);
      const { viewer } = c.var;
      const ties = (await visibleTies(c)).map((tie) => tieView(tie, config.timezone));
      const none = isOperator(viewer) ? empty('No reviewer has tied a company account.') : offer(c);
      const body = html`
        <header><h1>Account</h1><span class="muted">Your decisions are recorded under ${words(signatureOf(viewer).id)}.</span></header>
        ${ties.length > 0 ? ties : none}`;
      return page(c, 'Account', body);
    })
    .post('/tie', async (c) => {
      if (c.var.company || !isChatViewer(c.var.viewer))
        throw new HTTPException(403, { message: 'To tie a company account, sign in with a link from the chat.' });
      // A redirect would not do: the content security policy lets a form lead to no other site.
      const url = await beginAttempt(runtime, c, 'tie');
      c.header('Refresh', `0; url=${url}`);
      return c.html(notice("On to your company's sign-in", html`<p><a href="${url}">Continue</a></p>`));
    })
    .post('/untie', async (c) => {
      const typed = parsed(untieSchema, await c.req.parseBody());
      const tie = (await visibleTies(c)).find(({ account }) => signatureOf(account).id === typed.account);
      if (!tie) throw notFound('tie');
      await dropTiesOf(store, { platform: tie.account.via, id: tie.account.id });
      log.info({ by: signatureOf(c.var.viewer).id, account: typed.account }, 'A company account was untied');
      return c.redirect('/account', 303);
    });
}
