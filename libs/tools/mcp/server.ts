import type { McpServerConfig } from '../../config/config.js';
import { messageOf } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { backoffMs, withDeadline } from '../../core/time.js';
import { type Tool, ToolFailure } from '../tool.js';
import { type Connection, createConnection } from './connection.js';
import { Undelivered } from './failures.js';
import { type Call, type Offer, offerTools } from './offer.js';
import type { Fetch } from './sdk.js';

const RETRY_BASE_MS = 500;
const RETRY_CAP_MS = 60_000;
/** Not every server announces its changes. */
const RELIST_EVERY_MS = 300_000;
/** For this long into an attempt to connect, a call waits in its lane. */
const QUICK_CONNECT_MS = 2000;
/** After this many slower attempts that have led to no lasting connection, calls no longer wait for the next. */
const MAX_SLOW_ATTEMPTS = 2;

export interface ServerStatus {
  name: string;
  /** `down` is tried again and again. `off` is not started until its entry is corrected. */
  state: 'connecting' | 'ready' | 'down' | 'off';
  /** How many of its tools can be called. */
  tools: number;
  /** Why it is down or off, or which of its tools were skipped. For the operator. */
  problem?: string;
  /** It is down for want of a sign-in. */
  isSignedOut?: true;
}

/** How a server with `auth` is reached. */
export interface Access {
  fetch: Fetch;
  /** Makes the function by which its tools are called, from the one that uses the supervised session. */
  wrap(call: Call): Call;
}

/** Why a call cannot be made yet: it can be parked until its server is connected, or is to be refused in these words. */
export type Holdup = 'connecting' | { refusal: string };

export interface Server {
  /** Resolves when the first attempt to connect has ended, either way. */
  started: Promise<unknown>;
  tools(): readonly Tool[];
  status(): ServerStatus;
  /** Connects if it has to. It gives nothing unless that is slow. */
  holdup(): Promise<Holdup | undefined>;
  /** Opens a new session now. Calls under way end in the old one. */
  reconnect(): void;
  close(): Promise<void>;
}

const unreachable = (server: string): string =>
  `The ${server} server cannot be reached, so nothing was run. Try later, or tell the person.`;

function whyOff({ unset, effect, tools }: McpServerConfig): string | undefined {
  if (unset.length > 0) return unset.map(({ key, message }) => `${key}: ${message}`).join(' ');
  if (effect || Object.values(tools).some((policy) => policy.effect)) return undefined;
  return 'No tool of it has a declared policy. Give the server, or a pattern under its tools, an effect.';
}

/** Keeps one server connected and its list of tools fresh, for as long as it is not closed. */
export function superviseServer(
  name: string,
  config: McpServerConfig,
  log: Log,
  onChange: () => void,
  access?: Access,
): Server {
  let problem = whyOff(config);
  let state: ServerStatus['state'] = problem ? 'off' : 'connecting';
  let offer: Offer = { tools: [], skipped: [] };
  let listed = '';
  let connection: Connection | undefined;
  let syncing: Promise<Connection | undefined> | undefined;
  let slowAttempts = 0;
  let syncBeganAt = 0;
  let stale = false;
  let failures = 0;
  let timer: NodeJS.Timeout | undefined;
  const open = new Set<Connection>();

  function syncIn(ms: number): void {
    clearTimeout(timer);
    if (state !== 'off') timer = setTimeout(sync, ms).unref();
  }

  function fail(why: string): void {
    if (state === 'off') return;
    if (why !== problem) log.warn({ problem: why }, 'An MCP server is down. Trying again until it works.');
    [state, problem] = ['down', why];
    syncIn(backoffMs(++failures, RETRY_BASE_MS, RETRY_CAP_MS));
  }

  async function connect(): Promise<Connection> {
    const fresh = createConnection(
      config,
      {
        onListChanged() {
          stale = true;
          if (!syncing) syncIn(0);
        },
        onLost(why) {
          if (connection !== fresh) return;
          connection = undefined;
          fail(why);
        },
        onClosed: () => open.delete(fresh),
      },
      access?.fetch,
    );
    open.add(fresh);
    await fresh.start().finally(() => {
      if (performance.now() - syncBeganAt >= QUICK_CONNECT_MS) slowAttempts++;
    });
    return fresh;
  }

  /** New instructions are taken only with a new list, since by themselves they would end every cached prompt. */
  async function adopt(list: unknown[], instructions: string | undefined): Promise<void> {
    const text = JSON.stringify(list);
    if (text === listed) return;
    [listed, offer] = [text, await offerTools(name, config, list, access?.wrap(call) ?? call, instructions)];
    for (const skipped of offer.skipped) log.warn({ problem: skipped }, 'An MCP tool was skipped.');
    onChange();
  }

  async function refresh(): Promise<Connection | undefined> {
    [stale, syncBeganAt] = [false, performance.now()];
    try {
      connection ??= await connect();
      const instructions = connection.instructions();
      await adopt(await connection.list(), instructions);
      // The server may have gone while its tools were being read.
      if (state === 'off' || !connection) return undefined;
      if (state !== 'ready') log.info({ tools: offer.tools.length }, 'An MCP server is ready.');
      // A server that dies right after each start must not be restarted at full speed.
      if (state === 'ready') [failures, slowAttempts] = [0, 0];
      [state, problem] = ['ready', undefined];
      syncIn(stale ? RETRY_BASE_MS : RELIST_EVERY_MS);
    } catch (error) {
      fail(messageOf(error));
    }
    return connection;
  }

  function sync(): Promise<Connection | undefined> {
    if (state === 'off') return Promise.resolve(undefined);
    syncing ??= refresh().finally(() => {
      syncing = undefined;
    });
    return syncing;
  }

  const call: Call = async (tool, args, signal, { elicitor }) => {
    for (let attempt = 1; attempt <= 2; attempt++) {
      const live = connection ?? (await withDeadline({ timeoutMs: config.timeoutMs, signal }, sync).catch(() => {}));
      if (!live || signal.aborted) break;
      try {
        const result = await live.call(tool, args, signal, elicitor);
        [failures, slowAttempts] = [0, 0];
        return result;
      } catch (error) {
        if (!(error instanceof Undelivered)) throw error;
      }
    }
    throw new ToolFailure(unreachable(name));
  };

  if (problem) log.warn({ problem }, 'An MCP server was not started.');
  return {
    started: sync(),
    tools: () => offer.tools,
    status() {
      const trouble = problem ?? offer.skipped.join('\n');
      return { name, state, tools: offer.tools.length, ...(trouble && { problem: trouble }) };
    },
    async holdup() {
      if (connection) return undefined;
      const synced = sync();
      const timeoutMs = Math.max(0, syncBeganAt + QUICK_CONNECT_MS - performance.now());
      await withDeadline({ timeoutMs }, () => synced).catch(() => {});
      if (connection || !syncing) return undefined;
      return slowAttempts < MAX_SLOW_ATTEMPTS ? 'connecting' : { refusal: unreachable(name) };
    },
    reconnect() {
      const retired = connection;
      if (retired) setTimeout(retired.close, config.timeoutMs).unref();
      [connection, failures, slowAttempts, stale] = [undefined, 0, 0, true];
      void (syncing?.then(sync) ?? sync());
    },
    async close() {
      state = 'off';
      clearTimeout(timer);
      await Promise.all([...open].map((each) => each.close()));
    },
  };
}
