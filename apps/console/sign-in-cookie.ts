import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { CookieOptions } from 'hono/utils/cookie';
import type { Config } from '../../libs/config/config.js';
import { COOKIE_HOURS } from '../../libs/review/sign-in.js';
import { isOperator } from '../../libs/review/viewer.js';
import type { Viewer } from '../../libs/store/console/access.js';
import { rememberedPage } from './return-path.js';

const COOKIE = 'agate_console';

export const cookieOptions = ({ console: { url } }: Config): CookieOptions => ({
  httpOnly: true,
  // A card's link comes from another site, and has to open signed in.
  sameSite: 'Lax',
  secure: url?.startsWith('https:'),
});

export const signInCookie = (c: Context): string => getCookie(c, COOKIE) ?? '';

/** Returns the cookie that it has removed. */
export const removeSignInCookie = (c: Context): string => deleteCookie(c, COOKIE) ?? '';

/** Gives the browser its cookie, and sends it to the page that it was after. */
export function welcome(c: Context, config: Config, { cookie, viewer }: { cookie: string; viewer: Viewer }): Response {
  setCookie(c, COOKIE, cookie, { ...cookieOptions(config), maxAge: COOKIE_HOURS * 3600 });
  return c.redirect(rememberedPage(c) ?? (isOperator(viewer) ? '/' : '/reviews'), 303);
}
