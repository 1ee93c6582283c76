import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { CookieOptions } from 'hono/utils/cookie';

// A sign-in link comes from the chat or a terminal, and knows nothing of the page that its reader was after. So the
// browser remembers that page, in a cookie.

const COOKIE = 'agate_return';
const KEEP_MINUTES = 30;
const MAX_CHARACTERS = 1000;

/** A browser reads `//host` and `/\host` as other sites, so the first segment has to be a word. */
const OWN_PATH = /^\/(?!sign-)[a-z]+(?:[/?][!-~]*)?$/;

export const isReturnPath = (path: string): boolean => path.length <= MAX_CHARACTERS && OWN_PATH.test(path);

/** Remembers the page that was asked for, unless the request is one that an open page makes by itself. */
export function rememberPage(c: Context, options: CookieOptions): void {
  const { pathname, search } = new URL(c.req.url);
  // Over plain HTTP a browser sends no `Sec-Fetch-Dest`, so a page's own updates are also known by their query.
  const isUpdate = c.req.query('update') !== undefined || (c.req.header('Sec-Fetch-Dest') ?? 'document') !== 'document';
  const isVisit = c.req.method === 'GET' && !isUpdate;
  if (!isVisit || !isReturnPath(pathname + search)) return;
  setCookie(c, COOKIE, pathname + search, { ...options, maxAge: KEEP_MINUTES * 60 });
}

/** It is not forgotten by being read, since both clicks of a double click must lead there. */
export function rememberedPage(c: Context): string | undefined {
  const path = getCookie(c, COOKIE);
  return path && isReturnPath(path) ? path : undefined;
}

export const forgetPage = (c: Context): void => void deleteCookie(c, COOKIE);
