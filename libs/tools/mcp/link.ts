import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { FetchLike, Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { McpServerConfig } from '../../config/config.js';
import { codeOf, messageOf } from '../../core/errors.js';
import { explainBlocked } from '../../core/network/failures.js';
import { networkVariables } from '../../core/network/network.js';
import { loginIn } from '../../core/network/route.js';
import { redactor } from '../../core/secrets.js';
import { clip } from '../../core/text.js';
import { withDeadline } from '../../core/time.js';

export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
const TOO_LARGE = `It sent a message of more than ${MAX_MESSAGE_BYTES / 1024 / 1024} MB. Ask it for less at a time.`;
const KEPT_STDERR_CHARACTERS = 20_000;
const QUOTED_CHARACTERS = 500;
const GOODBYE_MS = 1000;

type Target = McpServerConfig['transport'];
type OnFlood = (error: Error) => void;

/** The way to one server. */
export interface Link {
  transport: Transport;
  /** Says what went wrong, briefly and without the values of the entry's variables or headers. */
  explain(error: unknown): string;
  close(): Promise<void>;
}

/** A server's own value for a variable takes the place of Agate's in both letter cases. */
function networkVariablesBeside(env: Record<string, string>): Record<string, string> {
  const own = Object.keys(env).map((name) => name.toUpperCase());
  return Object.fromEntries(Object.entries(networkVariables()).filter(([name]) => !own.includes(name.toUpperCase())));
}

function stdioLink({ command, args, env, cwd }: Extract<Target, { kind: 'stdio' }>, onFlood: OnFlood): Link {
  const network = networkVariablesBeside(env);
  const redact = redactor([...Object.values(env), ...Object.values(network).flatMap(loginIn)]);
  // To `env` the SDK adds only HOME, LOGNAME, PATH, SHELL, TERM and USER, without which few programs start.
  const transport = new StdioClientTransport({
    command,
    args,
    env: { ...network, ...env },
    cwd,
    stderr: 'pipe',
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
  let stderr = '';
  transport.stderr?.on('data', (chunk) => {
    stderr = `${stderr}${chunk}`.slice(-KEPT_STDERR_CHARACTERS);
  });
  transport.onerror = ({ message }) => {
    if (message.startsWith('ReadBuffer exceeded')) onFlood(new Error(TOO_LARGE));
  };
  let ended = false;
  transport.onclose = () => {
    ended = true;
  };
  return {
    transport,
    explain(error) {
      if (codeOf(error) === 'ENOENT') return `The program ${command} was not found. Install it, or correct command.`;
      const lastWords = ended ? redact(stderr).trim().slice(-QUOTED_CHARACTERS) : '';
      return `${clip(redact(messageOf(error)), QUOTED_CHARACTERS)}${lastWords && `\nIts last output: ${lastWords}`}`;
    },
    close: () => transport.close(),
  };
}

/** Stops reading a response at the limit. The stream of notifications then simply reopens. */
const boundedFetch =
  (onFlood: OnFlood): FetchLike =>
  async (url, init) => {
    const response = await fetch(url, init);
    if (!response.body) return response;
    let bytes = 0;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        bytes += chunk.length;
        if (bytes <= MAX_MESSAGE_BYTES) return stream.enqueue(chunk);
        if (init?.method === 'POST') onFlood(new Error(TOO_LARGE));
        stream.error(new Error(TOO_LARGE));
      },
    });
    return new Response(response.body.pipeThrough(meter), response);
  };

function httpLink({ url, headers }: Extract<Target, { kind: 'http' }>, onFlood: OnFlood): Link {
  const redact = redactor(Object.values(headers).flatMap((value) => [value, ...value.split(' ')]));
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    fetch: boundedFetch(onFlood),
  });
  return {
    transport,
    explain(error) {
      const blocked = explainBlocked(error);
      if (blocked) return blocked;
      const said = clip(redact(messageOf(error)), QUOTED_CHARACTERS);
      if (error instanceof StreamableHTTPError) return `HTTP ${error.code}. Check its url and headers. ${said}`;
      const code = error instanceof Error ? codeOf(error.cause) : undefined;
      return code ? `${said} (${code}). Check that it is running, and its url.` : said;
    },
    async close() {
      await withDeadline({ timeoutMs: GOODBYE_MS }, () => transport.terminateSession()).catch(() => {});
      await transport.close();
    },
  };
}

export const createLink = (target: Target, onFlood: OnFlood): Link =>
  target.kind === 'stdio' ? stdioLink(target, onFlood) : httpLink(target, onFlood);
