import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import type { CookieOptions } from 'hono/utils/cookie';
import { z } from 'zod';
import type { Config } from '../../../libs/config/config.js';
import { COOKIE_HOURS, holderOf, LINK_MINUTES, newSecret, signIn, signOut } from '../../../libs/review/sign-in.js';
import { hasSeat, isOperator, scopeOf } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { countOpenReviews } from '../../../libs/store/console/open-reviews.js';
import { forgetPage, rememberedPage, rememberPage } from '../return-path.js';
import { prose, words } from '../views/format.js';
import { notice } from '../views/layout.js';
import { parsed, type SignedIn } from '../views/visit.js';

const COOKIE = 'agate_console';

const linkSchema = z.object({ token: z.string().trim().default('') });
const formSchema = linkSchema.extend({ nonce: z.hex().length(64).default(newSecret) });
const typedSchema = z.object({ question: z.string().optional(), input: z.string() });

const cookieOptions = ({ console: { url } }: Config): CookieOptions => ({
  httpOnly: true,
  // A card's link comes from another site, and has to open signed in.
  sameSite: 'Lax',
  secure: url?.startsWith('https:'),
});

const HOW = html`
  <p>If you are a reviewer, send <code>!console</code> to the bot in a direct message.</p>
  <p>If you run Agate, use <code>agate console</code>.</p>`;

const spent = (c: Context): Response | Promise<Response> =>
  c.html(
    notice('This link no longer works', html`<p>A link works once, within ${LINK_MINUTES} minutes.</p>${HOW}`),
    401,
  );

/** A reviewer's text must not be lost. The guards have refused any form from another site. */
async function signedOut(c: Context): Promise<Response> {
  const typed = typedSchema.safeParse(await c.req.parseBody().catch(() => undefined)).data;
  const kept = typed?.input
    ? html`<h3>Your text, which was not sent</h3>${typed.question ? prose(typed.question) : ''}${prose(typed.input)}`
    : '';
  return c.html(notice('You are not signed in', html`${HOW}${kept}`), 401);
}

export function signInPages({ config, store }: Runtime): Hono {
  return new Hono()
    .get('/sign-in', async (c) => {
      // Previews and scanners open links too, so only the button uses one up.
      const { token } = parsed(linkSchema, c.req.query());
      const viewer = await holderOf(store, 'link', token);
      if (!viewer) return spent(c);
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
      if (!signed) return spent(c);
      setCookie(c, COOKIE, signed.cookie, { ...cookieOptions(config), maxAge: COOKIE_HOURS * 3600 });
      return c.redirect(rememberedPage(c) ?? (isOperator(signed.viewer) ? '/' : '/reviews'), 303);
    })
    .post('/sign-out', async (c) => {
      await signOut(store, deleteCookie(c, COOKIE) ?? '');
      forgetPage(c);
      return c.redirect('/', 303);
    });
}

export const signedIn =
  ({ config, store }: Runtime): MiddlewareHandler<SignedIn> =>
  async (c, next) => {
    const token = getCookie(c, COOKIE);
    const viewer = token && (await holderOf(store, 'cookie', token));
    if (!viewer || !hasSeat(config, viewer)) {
      rememberPage(c, cookieOptions(config));
      return signedOut(c);
    }
    const scope = scopeOf(config, viewer);
    c.set('viewer', viewer);
    c.set('scope', scope);
    c.set('waiting', await countOpenReviews(store, scope));
    return next();
  };

export const operatorOnly: MiddlewareHandler<SignedIn> = (c, next) => {
  if (!isOperator(c.var.viewer)) throw new HTTPException(403, { message: 'This page is for the operator.' });
  return next();
};
