import { randomBytes } from 'node:crypto';
import type { Config } from '../config/config.js';
import { sha256 } from '../core/ids.js';
import {
  announcedConsoles,
  readToken,
  saveToken,
  type TokenKind,
  takeToken,
  type Viewer,
} from '../store/console/access.js';
import type { Store } from '../store/store.js';

export const LINK_MINUTES = 10;
export const COOKIE_HOURS = 12;

const TTL_MS: Record<TokenKind, number> = { link: LINK_MINUTES * 60_000, cookie: COOKIE_HOURS * 3_600_000 };

export async function issueToken(store: Store, kind: TokenKind, viewer: Viewer): Promise<string> {
  const token = randomBytes(32).toString('hex');
  await saveToken(store, { hash: sha256(token), kind, viewer, ttlMs: TTL_MS[kind] });
  return token;
}

export const holderOf = (store: Store, kind: TokenKind, token: string): Promise<Viewer | undefined> =>
  readToken(store, kind, sha256(token));

export const spendToken = (store: Store, kind: TokenKind, token: string): Promise<Viewer | undefined> =>
  takeToken(store, kind, sha256(token));

/** The address at which a browser on this machine reaches what listens on `host`. */
export function localUrl(host: string, port: number): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}

/** Nothing, where the port is picked at start. */
export const configuredUrl = ({ console: { url, host, port } }: Config): string | undefined =>
  url ?? (port === 0 ? undefined : localUrl(host, port));

async function consoleUrl(config: Config, store: Store): Promise<string | undefined> {
  const configured = configuredUrl(config);
  const running = config.console.url ? [] : await announcedConsoles(store);
  return running.find((url) => url === configured) ?? running[0] ?? configured;
}

/** Nothing, where there is no telling where the console will listen. */
export async function signInLink(config: Config, store: Store, viewer: Viewer): Promise<string | undefined> {
  const url = await consoleUrl(config, store);
  return url && `${url}/sign-in?token=${await issueToken(store, 'link', viewer)}`;
}

/** For a message that quotes a link, or into which one was pasted. */
export const withoutSignInTokens = (text: string): string =>
  text.replace(/(?<=\/sign-in\?token=)[0-9a-f]{64}/g, '[redacted]');
