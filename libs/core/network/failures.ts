import { codeOf, messageOf } from '../errors.js';

/** How long a proxy may take to accept a connection, and to open a tunnel. */
export const PROXY_TIMEOUT_MS = 10_000;

const VARIABLES = 'HTTPS_PROXY or HTTP_PROXY';

/** By code, since some SDKs keep nothing else of an error. */
const PROXY_FAULTS = {
  ERR_PROXY_LOGIN: {
    what: 'wants a login, or another one (HTTP 407 or 401)',
    fix: `Write it in ${VARIABLES}, as http://user:password@host:port.`,
  },
  ERR_PROXY_REFUSED: {
    what: 'refuses the connection',
    fix: 'Have the host and its port allowed on the proxy, or list the host in NO_PROXY.',
  },
  ERR_PROXY_GATEWAY: {
    what: 'could not reach the server',
    fix: "Check the server's address. If only this machine can reach it, list its host in NO_PROXY.",
  },
  ERR_PROXY_UNREACHABLE: {
    what: 'cannot be reached',
    fix: `Check that it is running, and its address in ${VARIABLES}.`,
  },
};
type ProxyCode = keyof typeof PROXY_FAULTS;

const isProxyCode = (code: string): code is ProxyCode => Object.hasOwn(PROXY_FAULTS, code);

/** The request did not get past the proxy. The message names the fix, and never the proxy's login. */
export class ProxyError extends Error {
  override readonly name = 'ProxyError';
  readonly code: ProxyCode;

  constructor(code: ProxyCode, proxy?: URL, detail?: string) {
    const { what, fix } = PROXY_FAULTS[code];
    super(`The proxy ${proxy ? `${proxy.host} ` : ''}${what}${detail ? ` (${detail})` : ''}. ${fix}`);
    this.code = code;
  }
}

/** `target` is the host and port to which the proxy opened no tunnel. */
export function proxyRefusal(proxy: URL, target: string, status: number): ProxyError {
  // tinyproxy answers a wrong login with 401.
  if (status === 407 || status === 401) return new ProxyError('ERR_PROXY_LOGIN', proxy);
  const code = status >= 500 ? 'ERR_PROXY_GATEWAY' : 'ERR_PROXY_REFUSED';
  return new ProxyError(code, proxy, `HTTP ${status} for ${target}`);
}

const UNKNOWN_AUTHORITY = /^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|SELF_SIGNED_CERT|^CERT_UNTRUSTED$/;
const BAD_CERTIFICATE = /CERT|^UNABLE_TO_/;
const NO_ROUTE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT)$/;

/** A proxy's own certificate that is not trusted is told as any other is. */
export const proxyUnreachable = (proxy: URL, error: unknown): Error =>
  error instanceof Error && BAD_CERTIFICATE.test(codeOf(error) ?? '')
    ? error
    : new ProxyError('ERR_PROXY_UNREACHABLE', proxy, codeOf(error) ?? messageOf(error));

/** An error and what it wraps, outermost first. */
function causesOf(error: unknown): Error[] {
  const causes: Error[] = [];
  for (let next = error; next instanceof Error && !causes.includes(next); next = next.cause) causes.push(next);
  return causes;
}

function explainOne(error: Error): string | undefined {
  const code = codeOf(error) ?? '';
  if (isProxyCode(code)) return (error instanceof ProxyError ? error : new ProxyError(code)).message;
  // What undici makes of a 407 to a plain `http:` request.
  if (code === 'UND_ERR_INVALID_ARG' && error.message.includes('(407)'))
    return new ProxyError('ERR_PROXY_LOGIN').message;
  if (UNKNOWN_AUTHORITY.test(code)) {
    const fix = "If your company signs it, set NODE_EXTRA_CA_CERTS to a PEM file with that authority's certificate.";
    return `The certificate is not trusted (${code}). ${fix}`;
  }
  if (!BAD_CERTIFICATE.test(code)) return undefined;
  return `The certificate is not valid (${code}). Check the host's name, its certificate and this machine's clock.`;
}

/** If a proxy or a certificate stopped a request: the cause, then the fix. It quotes nothing of the request. */
export const explainBlocked = (error: unknown): string | undefined => causesOf(error).map(explainOne).find(Boolean);

const isWithoutRoute = (error: Error): boolean =>
  NO_ROUTE.test(codeOf(error) ?? '') &&
  !('syscall' in error && (error.syscall === 'read' || error.syscall === 'write'));

/** Whether the request failed before a byte of it reached the server, so that it is safe to send again. */
export const neverConnected = (error: unknown): boolean =>
  explainBlocked(error) !== undefined || causesOf(error).some(isWithoutRoute);
