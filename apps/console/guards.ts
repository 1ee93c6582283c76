import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { every } from 'hono/combine';
import { csrf } from 'hono/csrf';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import type { Config } from '../../libs/config/config.js';
import { localUrl } from '../../libs/review/sign-in.js';

/** Room for the longest text of a decision, with every character percent-encoded. */
const MAX_BODY_BYTES = 1_000_000;

const SELF = ["'self'"];
const NONE = ["'none'"];

const headers = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    formAction: SELF,
    baseUri: NONE,
    frameAncestors: NONE,
  },
  // With no referrer at all, a browser would send our own forms with `Origin: null`.
  referrerPolicy: 'same-origin',
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

const uncached: MiddlewareHandler = async (c, next) => {
  await next();
  c.header('Cache-Control', 'no-store');
};

/** A foreign name that resolves to this machine must not make its pages ours. Any port will do, as through a tunnel. */
function isKnownHost({ host, port, url }: Config['console'], name: string): boolean {
  const own = [localUrl(host, port), ...(url ? [url] : [])].map((each) => new URL(each).hostname);
  return ['localhost', '127.0.0.1', '[::1]', ...own].includes(name);
}

const knownHost =
  (config: Config): MiddlewareHandler =>
  async (c, next) =>
    isKnownHost(config.console, new URL(c.req.url).hostname)
      ? next()
      : c.text('The console does not answer to this host name. Set console.url to its address.', 421);

/** What every request for a page passes, signed in or not. */
export const guards = (config: Config): MiddlewareHandler =>
  every(
    headers,
    uncached,
    knownHost(config),
    csrf({ origin: (origin, c) => origin === config.console.url || origin === new URL(c.req.url).origin }),
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError() {
        throw new HTTPException(413, { message: `The form is over ${MAX_BODY_BYTES} bytes, so nothing was done.` });
      },
    }),
  );
