import { type Context, Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Config, OidcConfig } from '../../../libs/config/config.js';
import { OperatorError } from '../../../libs/core/errors.js';
import {
  ATTEMPT_MINUTES,
  attemptFrom,
  BEGIN_PATH,
  newAttemptCookie,
  type Purpose,
  REDIRECT_PATH,
  spendAttempt,
} from '../../../libs/review/company/attempt.js';
import type { Arrival } from '../../../libs/review/company/claims.js';
import { visitorFor } from '../../../libs/review/company/viewer.js';
import { holderOf, signInIdentity, signOut } from '../../../libs/review/sign-in.js';
import { mayHaveSeat, signatureOf } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import type { Viewer } from '../../../libs/store/console/access.js';
import { saveTie, touchTie } from '../../../libs/store/console/ties.js';
import { isChatViewer } from '../../../libs/store/schemas/viewer.js';
import { isSeated } from '../../../libs/turns/memberships.js';
import { cookieOptions, signInCookie, welcome } from '../sign-in-cookie.js';
import { words } from '../views/format.js';
import { notice } from '../views/layout.js';
import { notFound } from '../views/visit.js';
import { waysIn } from '../views/ways-in.js';

const COOKIE = 'agate_attempt';

const SPENT = `A sign-in works once, within ${ATTEMPT_MINUTES} minutes, and only in the browser that began it.`;
const HOW_TO_TIE = 'A reviewer first signs in with a link, and ties their company account under Account.';

type Provider = typeof import('../../../libs/review/company/provider.js');

export function oidcOf({ console: { oidc } }: Config): OidcConfig {
  if (!oidc) throw notFound('page');
  return oidc;
}

const redirectUri = (c: Context, config: Config): string =>
  `${config.console.url ?? new URL(c.req.url).origin}${REDIRECT_PATH}`;

const refusal = (status: ContentfulStatusCode, message: string): HTTPException =>
  new HTTPException(status, { message });

/** The library is loaded at the first sign-in. */
async function withProvider<T>(
  { log, redact }: Runtime,
  status: ContentfulStatusCode,
  use: (provider: Provider) => Promise<T>,
): Promise<T> {
  try {
    return await use(await import('../../../libs/review/company/provider.js'));
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    const why = redact(error.message);
    log.warn({ why }, 'A company sign-in failed');
    throw refusal(status, why);
  }
}

/** Gives the browser a new attempt, and returns the provider's address to send it to. */
export async function beginAttempt(runtime: Runtime, c: Context, purpose: Purpose): Promise<string> {
  const { config } = runtime;
  const oidc = oidcOf(config);
  const cookie = newAttemptCookie(purpose);
  const attempt = attemptFrom(cookie, signInCookie(c));
  if (!attempt) throw new Error('A new attempt could not be read');
  const url = await withProvider(runtime, 503, (provider) =>
    provider.authorizationUrl(oidc, attempt, redirectUri(c, config)),
  );
  setCookie(c, COOKIE, cookie, { ...cookieOptions(config), maxAge: ATTEMPT_MINUTES * 60 });
  return url;
}

const whyNoSeat = (config: Config, viewer: Viewer): string =>
  mayHaveSeat(config, viewer)
    ? `The groups of ${signatureOf(viewer).id} can't be checked just now. Try again in a minute.`
    : `${signatureOf(viewer).id} is no longer a reviewer.`;

async function signIn({ config, store, log }: Runtime, c: Context, { identity, doubt }: Arrival): Promise<Response> {
  const { viewer } = (await visitorFor(config, store, identity)) ?? {};
  if (!viewer || !(await isSeated({ config, store }, viewer))) {
    const notOperator = doubt ?? `${identity.email} is not listed in console.oidc.operators.`;
    const notReviewer = viewer ? whyNoSeat(config, viewer) : HOW_TO_TIE;
    log.info({ subject: identity.subject }, 'Someone who is neither an operator nor a reviewer was not signed in');
    throw refusal(403, `${notOperator} ${notReviewer}`);
  }
  await touchTie(store, identity);
  await signOut(store, signInCookie(c));
  log.info({ by: signatureOf(viewer).id }, 'Signed in with a company account');
  return welcome(c, config, { cookie: await signInIdentity(store, identity), viewer });
}

async function tie({ config, store, log }: Runtime, c: Context, { identity }: Arrival): Promise<Response> {
  const viewer = await holderOf(store, 'cookie', signInCookie(c));
  if (!viewer || !isChatViewer(viewer) || !(await isSeated({ config, store }, viewer)))
    throw refusal(401, 'Your sign-in by link has ended, so nothing was tied.');
  if (!(await saveTie(store, viewer, identity)))
    throw refusal(409, 'That company account is tied to another chat account. Sign in with it, and untie it first.');
  log.info({ by: signatureOf(viewer).id, subject: identity.subject }, 'A company account was tied');
  return c.redirect('/account', 303);
}

/** The way to the company's provider, and back. Neither needs a sign-in. */
export function companySignInPages(runtime: Runtime): Hono {
  const { config, store } = runtime;
  return new Hono()
    .get(BEGIN_PATH, async (c) => c.redirect(await beginAttempt(runtime, c, 'sign-in'), 303))
    .get(REDIRECT_PATH, async (c) => {
      const oidc = oidcOf(config);
      const attempt = attemptFrom(getCookie(c, COOKIE) ?? '', signInCookie(c));
      if (!attempt || attempt.state !== c.req.query('state')) throw refusal(401, SPENT);
      deleteCookie(c, COOKIE);
      const callback = new URL(redirectUri(c, config) + new URL(c.req.url).search);
      const arrival = await withProvider(runtime, 401, (provider) => provider.redeem(oidc, attempt, callback));
      if (!(await spendAttempt(store, attempt))) throw refusal(401, SPENT);
      return (attempt.purpose === 'tie' ? tie : signIn)(runtime, c, arrival);
    })
    .onError((error, c) => {
      if (!(error instanceof HTTPException)) throw error;
      const body = html`<p class="banner warn">${words(error.message)}</p>${waysIn(config)}`;
      return c.html(notice('That did not work', body), error.status);
    });
}
