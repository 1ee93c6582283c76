import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { codeOf, OperatorError } from '../../core/errors.js';

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
const BINDINGS = ['disable', 'prefer', 'require'] as const;

/** How a connection is secured, in libpq's words and with its meanings. */
export interface Tls {
  mode: (typeof MODES)[number];
  channelBinding: (typeof BINDINGS)[number];
  /** Without one, a mode that verifies trusts the authorities that Node does. */
  rootFile?: string;
  certFile?: string;
  keyFile?: string;
  /** Says what is left unchecked, if `pg` by itself would have checked it. */
  warning?: string;
}

type Parameters = Record<string, string | undefined>;

function oneOf<T extends string>(name: string, value: string, known: readonly T[]): T {
  const found = known.find((each) => each === value);
  if (found) return found;
  throw new OperatorError(`DATABASE_URL has ${name}=${value}. Write one of ${known.join(', ')}.`);
}

/** `ssl` and `no-verify` are the words of `pg`, and `sslaccept` is Prisma's. */
function modeAskedFor(parameters: Parameters, env: NodeJS.ProcessEnv): string | undefined {
  const { sslmode, ssl, sslaccept, sslrootcert, sslcert, sslnegotiation } = parameters;
  if (sslaccept && sslmode !== 'disable') return sslaccept === 'strict' ? 'verify-full' : 'no-verify';
  if (sslmode) return sslmode;
  if (sslrootcert || sslcert) return 'verify-full';
  if (ssl === '0' || ssl === 'false') return 'disable';
  if (ssl === 'no-verify') return ssl;
  return ssl || sslnegotiation === 'direct' ? 'verify-full' : env.PGSSLMODE || undefined;
}

function warningFor(asked: string, mode: Tls['mode'], hasRoot: boolean): string | undefined {
  if (!['prefer', 'require', 'verify-ca'].includes(asked) || mode === 'verify-full') return undefined;
  const unchecked = hasRoot ? "the name in the server's certificate" : "the server's certificate";
  return `With sslmode=${asked}, ${unchecked} is not checked. Write sslmode=verify-full in DATABASE_URL, or add uselibpqcompat=true to accept that.`;
}

export function tlsOf(parameters: Parameters, env: NodeJS.ProcessEnv): Tls {
  const { sslrootcert, sslcert, sslkey, channel_binding = 'disable', uselibpqcompat } = parameters;
  const channelBinding = oneOf('channel_binding', channel_binding, BINDINGS);
  const asked = modeAskedFor(parameters, env);
  if (asked === 'disable') return { mode: asked, channelBinding };
  const identity = sslkey ? { certFile: sslcert, keyFile: sslkey } : {};
  if (asked === 'no-verify') return { mode: 'require', channelBinding, ...identity };

  // To Prisma, `sslcert` is the authority's certificate.
  const root = sslrootcert ?? (sslkey ? undefined : sslcert);
  const rootFile = root === 'system' ? undefined : root;
  let mode = oneOf('sslmode', asked ?? 'prefer', MODES);
  // Anyone can get a certificate from a public authority, so there only the name in it proves anything.
  if (root === 'system' || (mode === 'verify-ca' && !rootFile)) mode = 'verify-full';
  // A server that binds the channel has proved that it knows the password.
  const isAccepted = asked === undefined || uselibpqcompat === 'true' || channelBinding === 'require';
  const warning = isAccepted ? undefined : warningFor(asked, mode, rootFile !== undefined);
  return { mode, channelBinding, rootFile, ...identity, warning };
}

/** Reads a certificate or a key that the URL in `variable` names. */
export function readPem(file: string, variable: string): string {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new OperatorError(`${variable} names the file ${file}, which cannot be read (${codeOf(error)}).`);
  }
  if (!text.includes('-----BEGIN ')) throw new OperatorError(`${variable} names the file ${file}, which is not PEM.`);
  return text;
}

/** One way to connect: with these TLS options, or in the clear. */
export type Transport = ConnectionOptions | false;

/** The way to try first, and the one to try if the server will not have that. */
export function transportsOf({ mode, rootFile, certFile, keyFile }: Tls): [Transport, Transport?] {
  if (mode === 'disable') return [false];
  const [ca, cert, key] = [rootFile, certFile, keyFile].map((file) => file && readPem(file, 'DATABASE_URL'));
  const secure: ConnectionOptions = {
    ca,
    ...(key && { cert, key }),
    rejectUnauthorized: mode === 'verify-full' || ca !== undefined,
    ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  };
  if (mode === 'allow') return [false, secure];
  return mode === 'prefer' ? [secure, false] : [secure];
}
