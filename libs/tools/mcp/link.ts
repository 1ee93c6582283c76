import type { McpServerConfig } from '../../config/config.js';
import { codeOf, messageOf } from '../../core/errors.js';
import { explainBlocked } from '../../core/network/failures.js';
import { networkVariables } from '../../core/network/network.js';
import { loginIn } from '../../core/network/route.js';
import { redactor } from '../../core/secrets.js';
import { clip } from '../../core/text.js';
import { boundedFetch, MAX_MESSAGE_BYTES, TOO_LARGE } from './bounded-fetch.js';
import { type Fetch, httpStatusOf, type Route } from './sdk.js';

const KEPT_STDERR_CHARACTERS = 20_000;
const QUOTED_CHARACTERS = 500;

type Target = McpServerConfig['transport'];
type OnFlood = (error: Error) => void;

/** The way to one server. */
export interface Link {
  route: Route;
  /** The older transport at the same address, for a server that does not know the current one. */
  fallback?: Route;
  /** Says what went wrong, briefly and without the values of the entry's variables or headers. */
  explain(error: unknown): string;
}

/** A server's own value for a variable takes the place of Agate's in both letter cases. */
function networkVariablesBeside(env: Record<string, string>): Record<string, string> {
  const own = Object.keys(env).map((name) => name.toUpperCase());
  return Object.fromEntries(Object.entries(networkVariables()).filter(([name]) => !own.includes(name.toUpperCase())));
}

function stdioLink({ command, args, env, cwd }: Extract<Target, { kind: 'stdio' }>, onFlood: OnFlood): Link {
  const network = networkVariablesBeside(env);
  const redact = redactor([...Object.values(env), ...Object.values(network).flatMap(loginIn)]);
  let stderr = '';
  let ended = false;
  return {
    route: {
      kind: 'stdio',
      command,
      args,
      env: { ...network, ...env },
      cwd,
      maxMessageBytes: MAX_MESSAGE_BYTES,
      onStderr(text) {
        stderr = `${stderr}${text}`.slice(-KEPT_STDERR_CHARACTERS);
      },
      onTooLarge: () => onFlood(new Error(TOO_LARGE)),
      onExit() {
        ended = true;
      },
    },
    explain(error) {
      if (codeOf(error) === 'ENOENT') return `The program ${command} was not found. Install it, or correct command.`;
      const lastWords = ended ? redact(stderr).trim().slice(-QUOTED_CHARACTERS) : '';
      return `${clip(redact(messageOf(error)), QUOTED_CHARACTERS)}${lastWords && `\nIts last output: ${lastWords}`}`;
    },
  };
}

function httpLink({ url, headers }: Extract<Target, { kind: 'http' }>, onFlood: OnFlood, fetch: Fetch): Link {
  const redact = redactor(Object.values(headers).flatMap((value) => [value, ...value.split(' ')]));
  const flood = (): void => onFlood(new Error(TOO_LARGE));
  return {
    // Here a GET carries notifications, and its stream simply reopens. Over SSE it carries the results too.
    route: { kind: 'http', url, headers, fetch: boundedFetch(fetch, (method) => method === 'POST' && flood()) },
    fallback: { kind: 'sse', url, headers, fetch: boundedFetch(fetch, flood) },
    explain(error) {
      const blocked = explainBlocked(error);
      if (blocked) return blocked;
      const said = clip(redact(messageOf(error)), QUOTED_CHARACTERS);
      const status = httpStatusOf(error);
      if (status) return `HTTP ${status}. Check its url and headers. ${said}`;
      const code = error instanceof Error ? codeOf(error.cause) : undefined;
      return code ? `${said} (${code}). Check that it is running, and its url.` : said;
    },
  };
}

export const createLink = (target: Target, onFlood: OnFlood, fetch: Fetch): Link =>
  target.kind === 'stdio' ? stdioLink(target, onFlood) : httpLink(target, onFlood, fetch);
