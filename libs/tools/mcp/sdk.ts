// All that the MCP client takes from the SDK, apart from signing in. No type of the SDK's leaves this file.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  ErrorCode,
  McpError,
  ResultSchema,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { withDeadline } from '../../core/time.js';

const GOODBYE_MS = 1000;

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** How messages reach a server. `sse` is the transport that Streamable HTTP replaced. */
export type Route =
  | { kind: 'http' | 'sse'; url: string; headers: Record<string, string>; fetch: Fetch }
  | {
      kind: 'stdio';
      command: string;
      args: string[];
      /** To these the SDK adds only HOME, LOGNAME, PATH, SHELL, TERM and USER, without which few programs start. */
      env: Record<string, string>;
      cwd: string;
      maxMessageBytes: number;
      onStderr(text: string): void;
      onTooLarge(): void;
      onExit(): void;
    };

export type ElicitationReply = { action: 'accept'; content: JsonObject } | { action: 'decline' };

/** `onEnded` and `onError` are called only after `open` has resolved. */
export interface SessionEvents {
  onListChanged(): void;
  /** The server asks for input. Its `params` are unchecked. */
  onElicitation(params: unknown): ElicitationReply;
  onEnded(): void;
  /** A request or a stream over HTTP has failed. The session may well go on. */
  onError(): void;
}

export interface Session {
  open(timeoutMs: number): Promise<void>;
  hasTools(): boolean;
  instructions(): string | undefined;
  /** Gives the result unchecked. */
  request(
    method: string,
    params: Record<string, unknown> | undefined,
    limits: { timeoutMs: number; signal?: AbortSignal },
  ): Promise<unknown>;
  close(): Promise<void>;
}

function transportFor(route: Route): Transport {
  if (route.kind !== 'stdio') {
    const Http = route.kind === 'http' ? StreamableHTTPClientTransport : SSEClientTransport;
    return new Http(new URL(route.url), { requestInit: { headers: route.headers }, fetch: route.fetch });
  }
  const { command, args, env, cwd, maxMessageBytes } = route;
  const transport = new StdioClientTransport({
    command,
    args,
    env,
    cwd,
    stderr: 'pipe',
    maxBufferSize: maxMessageBytes,
  });
  transport.stderr?.on('data', (chunk) => route.onStderr(String(chunk)));
  transport.onerror = ({ message }) => {
    if (message.startsWith('ReadBuffer exceeded')) route.onTooLarge();
  };
  transport.onclose = route.onExit;
  return transport;
}

export function createSession(route: Route, events: SessionEvents): Session {
  const client = new Client({ name: 'agate', version: '1' }, { capabilities: { elicitation: { form: {} } } });
  const transport = transportFor(route);
  client.setNotificationHandler(ToolListChangedNotificationSchema, events.onListChanged);
  // The SDK's own handler answers an odd form with an error, where a decline lets the server end the call cleanly.
  client.fallbackRequestHandler = async ({ method, params }) => {
    if (method === 'elicitation/create') return events.onElicitation(params);
    throw new McpError(ErrorCode.MethodNotFound, 'Method not found');
  };
  return {
    async open(timeout) {
      await client.connect(transport, { timeout });
      client.onclose = events.onEnded;
      client.onerror = (error) => {
        // An SSE session ends with its stream. The SDK would open another stream, and never initialize that session.
        if (error instanceof SseError) void transport.close();
        else if (route.kind !== 'stdio') events.onError();
      };
    },
    hasTools: () => client.getServerCapabilities()?.tools !== undefined,
    instructions: () => client.getInstructions(),
    // The SDK's own methods refuse a whole page for one odd tool, and throw on an odd result after its effect.
    request: (method, params, { timeoutMs, signal }) =>
      client.request({ method, params }, ResultSchema, { timeout: timeoutMs, signal }),
    async close() {
      if (transport instanceof StreamableHTTPClientTransport)
        await withDeadline({ timeoutMs: GOODBYE_MS }, () => transport.terminateSession()).catch(() => {});
      await transport.close();
    },
  };
}

/** The HTTP status behind an error, if there is one. The SSE transport gives that of a POST only in words. */
export function httpStatusOf(error: unknown): number | undefined {
  const status =
    error instanceof StreamableHTTPError || error instanceof SseError
      ? error.code
      : Number(/^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(messageOf(error))?.[1]);
  return status && status > 0 ? status : undefined;
}

/** Any other code, the internal error above all, may come from a tool that threw halfway. */
const REFUSALS = [
  ErrorCode.ParseError,
  ErrorCode.InvalidRequest,
  ErrorCode.MethodNotFound,
  ErrorCode.InvalidParams,
  ErrorCode.UrlElicitationRequired,
];

/** Whether the server answered that it would not take the request. */
export const isRefusal = (error: unknown): boolean => error instanceof McpError && REFUSALS.includes(error.code);
