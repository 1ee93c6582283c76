import { z } from 'zod';
import type { McpServerConfig } from '../../config/config.js';
import type { JsonObject } from '../../core/json.js';
import { pause, withDeadline } from '../../core/time.js';
import { DECLINE, type Elicitor } from './elicitation.js';
import { failureOfCall, mayBeOlderServer, sessionMayBeGone, Undelivered } from './failures.js';
import { createLink } from './link.js';
import {
  createSession,
  type ElicitationReply,
  type Fetch,
  httpStatusOf,
  type Route,
  type SessionEvents,
} from './sdk.js';

export const MAX_TOOLS = 10_000;
const MAX_PAGES = 1000;
/** Long enough for `npx` to fetch a server on its first start. */
const START_TIMEOUT_MS = 120_000;
/** A server of the current transport may open a stream too, and never name the endpoint that an older one would. */
const FALLBACK_TIMEOUT_MS = 15_000;
const LIST_TIMEOUT_MS = 30_000;
const PING_TIMEOUT_MS = 5000;
/** Proxies and `fetch` end a stream that stays silent, and an SSE session ends with its stream. */
const KEEP_ALIVE_MS = 30_000;
const DRAIN_MS = 1000;

const page = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

export interface ConnectionEvents {
  onListChanged(): void;
  /** No further call should be made on it. */
  onLost(why: string): void;
  onClosed(): void;
}

/** One MCP session. `start` and `list` reject with a message for the operator. */
export interface Connection {
  start(): Promise<void>;
  list(): Promise<unknown[]>;
  instructions(): string | undefined;
  /** Rejects with `Undelivered`, with a `ToolFailure` for the server's own refusal, or else the outcome is unknown. */
  call(tool: string, args: JsonObject, signal: AbortSignal, elicitor?: Elicitor): Promise<unknown>;
  close(): Promise<void>;
}

/** Every request to a server over HTTP goes through `fetch`, which may add credentials. */
export function createConnection(
  config: McpServerConfig,
  events: ConnectionEvents,
  fetch: Fetch = globalThis.fetch,
): Connection {
  const link = createLink(config.transport, lose, fetch);
  const sessionEvents: SessionEvents = {
    onListChanged: events.onListChanged,
    onElicitation,
    onEnded: () => lose(new Error('The server ended the connection.')),
    onError: () => void (lost ?? probe()),
  };
  let session = createSession(link.route, sessionEvents);
  /** The calls that the server may be working on. */
  const running = new Set<{ elicitor?: Elicitor }>();
  let keepAlive: NodeJS.Timeout | undefined;
  let lost: string | undefined;
  let probing: Promise<void> | undefined;
  let closing: Promise<void> | undefined;

  function close(): Promise<void> {
    lost ??= 'The connection was closed.';
    clearInterval(keepAlive);
    closing ??= session.close().finally(events.onClosed);
    return closing;
  }

  function lose(error: unknown): void {
    if (lost) return;
    lost = link.explain(error);
    events.onLost(lost);
    // Calls on their way may still be refused, which is a known outcome. Closing at once would make it unknown.
    void pause(DRAIN_MS).then(close);
  }

  /** HTTP has no connection that could close, so after an error we ask whether the session still exists. */
  function probe(): Promise<void> {
    probing ??= session
      .request('ping', undefined, { timeoutMs: PING_TIMEOUT_MS })
      .then(
        () => {},
        (error) => (sessionMayBeGone(error) ? lose(error) : undefined),
      )
      .finally(() => {
        probing = undefined;
      });
    return probing;
  }

  /** A question does not say which call it belongs to, and calls of different people share this session. */
  function onElicitation(params: unknown): ElicitationReply {
    const [only] = running;
    if (running.size === 1 && only?.elicitor) return only.elicitor.reply(params);
    for (const { elicitor } of running) elicitor?.mayHaveMissed();
    return DECLINE;
  }

  const open = (timeoutMs: number): Promise<void> => withDeadline({ timeoutMs }, () => session.open(timeoutMs));

  async function fallBack(route: Route, refusal: unknown): Promise<void> {
    session = createSession(route, sessionEvents);
    await open(FALLBACK_TIMEOUT_MS).catch((error: unknown) => {
      // Unless it asks for credentials, this is no older server, and its first answer says more.
      throw [401, 403].includes(httpStatusOf(error) ?? 0) ? error : refusal;
    });
    if (!lost) keepAlive = setInterval(probe, KEEP_ALIVE_MS).unref();
  }

  async function callTool(name: string, args: JsonObject, signal: AbortSignal, elicitor?: Elicitor): Promise<unknown> {
    const call = { elicitor };
    running.add(call);
    try {
      return await session.request(
        'tools/call',
        { name, arguments: args },
        { signal, timeoutMs: 2 * config.timeoutMs },
      );
    } finally {
      // A server may work on after a call was given up, and its question must not reach the next caller.
      if (signal.aborted) setTimeout(() => running.delete(call), config.timeoutMs).unref();
      else running.delete(call);
    }
  }

  async function listPages(signal: AbortSignal): Promise<unknown[]> {
    if (!session.hasTools()) return [];
    let tools: unknown[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES && !signal.aborted; pages++) {
      const next = page.parse(await session.request('tools/list', { cursor }, { timeoutMs: LIST_TIMEOUT_MS }));
      tools = tools.concat(next.tools);
      if (tools.length > MAX_TOOLS) throw new Error(`It lists more than ${MAX_TOOLS} tools. Have it offer fewer.`);
      if (!next.nextCursor) return tools;
      cursor = next.nextCursor;
    }
    throw new Error(`Its list of tools does not end within ${MAX_PAGES} pages.`);
  }

  return {
    async start() {
      try {
        await open(START_TIMEOUT_MS).catch((error: unknown) => {
          if (lost || !link.fallback || !mayBeOlderServer(error)) throw error;
          return fallBack(link.fallback, error);
        });
      } catch (error) {
        void close();
        throw new Error(link.explain(error));
      }
    },

    list: () =>
      withDeadline({ timeoutMs: LIST_TIMEOUT_MS }, listPages).catch((error) => {
        throw new Error(lost ?? link.explain(error));
      }),

    instructions: () => session.instructions()?.trim(),

    async call(name, args, signal, elicitor) {
      if (lost) throw new Undelivered();
      try {
        return await withDeadline({ timeoutMs: config.timeoutMs, signal }, (own) =>
          callTool(name, args, own, elicitor),
        );
      } catch (error) {
        if (!sessionMayBeGone(error)) throw failureOfCall(error, lost ?? link.explain(error));
        await probe();
        throw lost ? new Undelivered() : failureOfCall(error, link.explain(error));
      }
    },
    close,
  };
}
