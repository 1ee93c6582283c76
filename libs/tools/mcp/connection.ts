import { z } from 'zod';
import type { McpServerConfig } from '../../config/config.js';
import type { JsonObject } from '../../core/json.js';
import { pause, withDeadline } from '../../core/time.js';
import { failureOfCall, sessionMayBeGone, Undelivered } from './failures.js';
import { createLink } from './link.js';
import { createSession, type Fetch } from './sdk.js';

export const MAX_TOOLS = 1000;
const MAX_PAGES = 1000;
/** Long enough for `npx` to fetch a server on its first start. */
const START_TIMEOUT_MS = 120_000;
const LIST_TIMEOUT_MS = 30_000;
const PING_TIMEOUT_MS = 5000;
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
  /** Rejects with `Undelivered`, with a `ToolFailure` for the server's own refusal, or else the outcome is unknown. */
  call(tool: string, args: JsonObject, signal: AbortSignal): Promise<unknown>;
  close(): Promise<void>;
}

/** Every request to a server over HTTP goes through `fetch`, which may add credentials. */
export function createConnection(
  config: McpServerConfig,
  events: ConnectionEvents,
  fetch: Fetch = globalThis.fetch,
): Connection {
  const link = createLink(config.transport, lose, fetch);
  const session = createSession(link.route, {
    onListChanged: events.onListChanged,
    onEnded: () => lose(new Error('The server ended the connection.')),
    onError: () => void (lost ?? probe()),
  });
  let lost: string | undefined;
  let probing: Promise<void> | undefined;
  let closing: Promise<void> | undefined;

  function close(): Promise<void> {
    lost ??= 'The connection was closed.';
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
        await withDeadline({ timeoutMs: START_TIMEOUT_MS }, () => session.open(START_TIMEOUT_MS));
      } catch (error) {
        void close();
        throw new Error(link.explain(error));
      }
    },

    list: () =>
      withDeadline({ timeoutMs: LIST_TIMEOUT_MS }, listPages).catch((error) => {
        throw new Error(lost ?? link.explain(error));
      }),

    async call(name, args, signal) {
      if (lost) throw new Undelivered();
      try {
        return await withDeadline({ timeoutMs: config.timeoutMs, signal }, (own) =>
          session.request('tools/call', { name, arguments: args }, { signal: own, timeoutMs: 2 * config.timeoutMs }),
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
