import type { McpServerConfig, StateConfig } from '../../config/config.js';
import type { Log } from '../../core/log.js';
import { withDeadline } from '../../core/time.js';
import type { Store } from '../../store/store.js';
import type { Toolset } from '../plan.js';
import type { Tool } from '../tool.js';
import type { Holdup, ServerStatus } from './server.js';

export type { ServerStatus } from './server.js';

type Supervised = ReturnType<typeof import('./server.js').superviseServer>;

const START_WAIT_MS = 5000;
const STARTING_MS = 60_000;
const RETIRE_GRACE_MS = 2000;

export interface McpServers {
  /** The same value until a server's list changes. A server that is down keeps the tools that it last listed. */
  current(): Toolset;
  status(): ServerStatus[];
  /** Whether a server of these tools was started within the last minute, and has yet to list what it offers. */
  isStarting(toolNames: readonly string[]): boolean;
  /** Whether a tool's server is slow to connect again. */
  holdup(tool: Tool): Promise<Holdup | undefined>;
  /** Connects the servers that have `auth`. They start later than the rest, since their tokens are in the database. */
  connectProtected(store: Store, state: StateConfig): Promise<void>;
  /**
   * Starts the servers whose entries are new or changed. Gives the function that puts them in use, and retires those
   * whose entries have changed or gone. The others keep their connections.
   */
  prepare(configs: Record<string, McpServerConfig>): Promise<() => void>;
  /** Whether this tool's server has been retired, and so must be given no new call. */
  isRetired(tool: Tool): boolean;
  close(): Promise<void>;
}

/** A server, and the entry of the config that it was started from. */
type Entry = Supervised & { name: string; config: McpServerConfig; startedAt: number };

/** Never rejects. A server that is not ready after `waitMs` goes on connecting, and joins in a later generation. */
export async function connectServers(
  configs: Record<string, McpServerConfig>,
  log: Log,
  waitMs: number = START_WAIT_MS,
): Promise<McpServers> {
  let toolset: Toolset = { generation: 0, tools: [] };
  let servers: Entry[] = [];
  /** Also those that a reload has started and not yet put in use, or has retired. */
  const open = new Set<Entry>();
  const retiredTools = new WeakSet<Tool>();
  let database: { store: Store; state: StateConfig } | undefined;

  function publish(): void {
    const tools = servers.flatMap((server) => server.tools());
    const isSame = tools.length === toolset.tools.length && tools.every((tool, at) => tool === toolset.tools[at]);
    if (!isSame) toolset = { generation: toolset.generation + 1, tools };
  }

  // The SDK is loaded only if there is a server.
  async function supervise(name: string, config: McpServerConfig): Promise<Supervised | undefined> {
    const own = log.child({ mcpServer: name });
    if (!config.auth) return (await import('./server.js')).superviseServer(name, config, own, publish);
    if (!database) return undefined;
    const vault = (await import('./auth/vault.js')).openVault(database.store, database.state);
    return (await import('./auth/server.js')).superviseProtected(name, config, vault, own, publish);
  }

  const waitFor = (starting: Supervised[]): Promise<unknown> =>
    withDeadline({ timeoutMs: waitMs }, () => Promise.all(starting.map(({ started }) => started))).catch(() => {
      const slow = starting.map((server) => server.status()).filter(({ state }) => state === 'connecting');
      log.warn(
        { mcpServers: slow.map(({ name }) => name) },
        'Starting without these MCP servers. They join when ready.',
      );
    });

  /** It is closed once any call that is under way has had all its time. */
  function retire(server: Entry): void {
    for (const tool of server.tools()) retiredTools.add(tool);
    setTimeout(() => {
      open.delete(server);
      server.close().catch((err: unknown) => log.warn({ err }, 'An MCP server could not be closed'));
    }, server.config.timeoutMs + RETIRE_GRACE_MS).unref();
  }

  async function prepare(wanted: Record<string, McpServerConfig>): Promise<() => void> {
    // The order of an entry's patterns matters, so entries are compared as text.
    const kept = servers.filter(({ name, config }) => JSON.stringify(wanted[name]) === JSON.stringify(config));
    const started: Entry[] = [];
    for (const [name, config] of Object.entries(wanted)) {
      const server = kept.some((each) => each.name === name) ? undefined : await supervise(name, config);
      if (server) started.push({ ...server, name, config, startedAt: performance.now() });
    }
    for (const server of started) open.add(server);
    await waitFor(started);
    return () => {
      for (const server of servers.filter((each) => !kept.includes(each))) retire(server);
      servers = [...kept, ...started];
      publish();
    };
  }
  (await prepare(configs))();

  return {
    current: () => toolset,
    status: () => servers.map((server) => server.status()),
    isStarting: (toolNames) =>
      servers.some(({ name, startedAt, status }) => {
        const { state, tools } = status();
        const isUnlisted = tools === 0 && state !== 'ready' && state !== 'off';
        const isNew = performance.now() - startedAt < STARTING_MS;
        return isUnlisted && isNew && toolNames.some((tool) => tool.startsWith(`${name}__`));
      }),
    async holdup(tool) {
      // Where each person signs in, calls have sessions of their own.
      return servers.find(({ name, config }) => name === tool.server?.name && !config.auth?.perUser)?.holdup();
    },
    async connectProtected(store, state) {
      database = { store, state };
      (await prepare(configs))();
    },
    prepare,
    isRetired: (tool) => retiredTools.has(tool),
    async close() {
      await Promise.all([...open].map((server) => server.close()));
    },
  };
}
