import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { Config } from '../../../libs/config/config.js';
import { visitorFor } from '../../../libs/review/company/viewer.js';
import { holderOf, identityOf, LINK_MINUTES, newSecret, signIn, signOut } from '../../../libs/review/sign-in.js';
import { isOperator, scopeOf } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { countOpenReviews } from '../../../libs/store/console/open-reviews.js';
import { isSeated } from '../../../libs/turns/memberships.js';
import { forgetPage, rememberPage } from '../return-path.js';
import { cookieOptions, removeSignInCookie, signInCookie, welcome } from '../sign-in-cookie.js';
import { prose, words } from '../views/format.js';
import { notice } from '../views/layout.js';
import { parsed, type SignedIn } from '../views/visit.js';
import { waysIn } from '../views/ways-in.js';

const linkSchema = z.object({ token: z.string().trim().default('') });
const formSchema = linkSchema.extend({ nonce: z.hex().length(64).default(newSecret) });
const typedSchema = z.object({ question: z.string().optional(), input: z.string() });

const spent = (c: Context, config: Config): Response | Promise<Response> =>
  c.html(
    notice(
      'This link no longer works',
      html`<p>A link works once, within ${LINK_MINUTES} minutes.</p>${waysIn(config)}`,
    ),
    401,
  );

/** A reviewer's text must not be lost. The guards have refused any form from another site. */
async function signedOut(c: Context, config: Config): Promise<Response> {
  const typed = typedSchema.safeParse(await c.req.parseBody().catch(() => undefined)).data;
  const kept = typed?.input
    ? html`<h3>Your text, which was not sent</h3>${typed.question ? prose(typed.question) : ''}${prose(typed.input)}`
    : '';
  return c.html(notice('You are not signed in', html`${waysIn(config)}${kept}`), 401);
}

export function signInPages({ config, store }: Runtime): Hono {
  return new Hono()
    .get('/sign-in', async (c) => {
      // Previews and scanners open links too, so only the button uses one up.
      const { token } = parsed(linkSchema, c.req.query());
      if (!token) return c.html(notice('Sign in to the console', waysIn(config)));
      const viewer = await holderOf(store, 'link', token);
      if (!viewer) return spent(c, config);
      const form = html`
        <form method="post" action="/sign-in">
          <p>Your decisions will be recorded under <b>${words(viewer.name)}</b>.</p>
          <input type="hidden" name="token" value="${token}">
          <input type="hidden" name="nonce" value="${newSecret()}">
          <button class="primary" autofocus>Sign in</button>
        </form>`;
      return c.html(notice('Sign in to the console', form));
    })
    .post('/sign-in', async (c) => {
      const { token, nonce } = parsed(formSchema, await c.req.parseBody());
      const signed = await signIn(store, token, nonce);
      return signed ? welcome(c, config, signed) : spent(c, config);
    })
    .post('/sign-out', async (c) => {
      await signOut(store, removeSignInCookie(c));
      forgetPage(c);
      return c.redirect('/', 303);
    });
}

export const signedIn =
  ({ config, store }: Runtime): MiddlewareHandler<SignedIn> =>
  async (c, next) => {
    const token = signInCookie(c);
    const hasProvider = config.console.oidc !== undefined;
    const identity = token && hasProvider ? await identityOf(store, token) : undefined;
    const company = identity && (await visitorFor(config, store, identity));
    const viewer = company?.viewer ?? (token && (await holderOf(store, 'cookie', token)));
    if (!viewer || !(await isSeated({ config, store }, viewer))) {
      rememberPage(c, cookieOptions(config));
      return signedOut(c, config);
    }
    const scope = scopeOf(config, viewer);
    c.set('viewer', viewer);
    c.set('company', company);
    c.set('hasProvider', hasProvider);
    c.set('scope', scope);
    c.set('waiting', await countOpenReviews(store, scope));
    return next();
  };

export const operatorOnly: MiddlewareHandler<SignedIn> = (c, next) => {
  if (!isOperator(c.var.viewer)) throw new HTTPException(403, { message: 'This page is for the operator.' });
  return next();
};
