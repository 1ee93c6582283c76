import { createHmac, randomBytes } from 'node:crypto';
import type { Config } from '../config/config.js';
import { sha256 } from '../core/ids.js';
import {
  announcedConsoles,
  dropCookie,
  exchangeLink,
  readIdentity,
  readToken,
  saveToken,
  type TokenKind,
  type Viewer,
} from '../store/console/access.js';
import type { Identity } from '../store/schemas/viewer.js';
import type { Store } from '../store/store.js';

export const LINK_MINUTES = 10;
export const COOKIE_HOURS = 12;

export const newSecret = (): string => randomBytes(32).toString('hex');

/** Makes a link that signs a viewer in to the console at `url`. */
export async function issueLink(store: Store, url: string, viewer: Viewer): Promise<string> {
  const token = newSecret();
  await saveToken(store, { hash: sha256(token), kind: 'link', viewer, ttlMs: LINK_MINUTES * 60_000 });
  return `${url}/sign-in?token=${token}`;
}

export const holderOf = (store: Store, kind: TokenKind, token: string): Promise<Viewer | undefined> =>
  readToken(store, kind, sha256(token));

/**
 * Uses up a link's token, and returns the cookie that takes its place. The cookie is derived from the token and from
 * `nonce`, a secret of one browser. So that browser gets the same cookie if it asks twice, and no other gets any.
 */
export async function signIn(
  store: Store,
  token: string,
  nonce: string,
): Promise<{ cookie: string; viewer: Viewer } | undefined> {
  const cookie = createHmac('sha256', nonce).update(token).digest('hex');
  await exchangeLink(store, sha256(token), { hash: sha256(cookie), ttlMs: COOKIE_HOURS * 3_600_000 });
  const viewer = await holderOf(store, 'cookie', cookie);
  return viewer && { cookie, viewer };
}

/** Returns the cookie for someone whom the company's provider has signed in. */
export async function signInIdentity(store: Store, identity: Identity): Promise<string> {
  const cookie = newSecret();
  await saveToken(store, { hash: sha256(cookie), kind: 'company', viewer: identity, ttlMs: COOKIE_HOURS * 3_600_000 });
  return cookie;
}

export const identityOf = (store: Store, cookie: string): Promise<Identity | undefined> =>
  readIdentity(store, sha256(cookie));

export const signOut = (store: Store, cookie: string): Promise<void> => dropCookie(store, sha256(cookie));

/** The address at which a browser on this machine reaches what listens on `host`. */
export function localUrl(host: string, port: number): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}

/** Nothing, where the port is picked at start. */
export const configuredUrl = ({ console: { url, host, port } }: Config): string | undefined =>
  url ?? (port === 0 ? undefined : localUrl(host, port));

/** Nothing, where there is no telling where the console will listen. */
export async function consoleUrl(config: Config, store: Store): Promise<string | undefined> {
  const configured = configuredUrl(config);
  const running = config.console.url ? [] : await announcedConsoles(store);
  return running.find((url) => url === configured) ?? running[0] ?? configured;
}

/** A new link to the console, if its address is known. */
export async function signInLink(config: Config, store: Store, viewer: Viewer): Promise<string | undefined> {
  const url = await consoleUrl(config, store);
  return url && issueLink(store, url, viewer);
}

/** For a message that quotes a link, or into which one was pasted. */
export const withoutSignInTokens = (text: string): string =>
  text.replace(/(?<=\/sign-in\?token=)[0-9a-f]{64}/g, '[redacted]');
