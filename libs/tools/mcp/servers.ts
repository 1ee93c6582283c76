import type { McpServerConfig, StateConfig } from '../../config/config.js';
import type { Log } from '../../core/log.js';
import { pause, withDeadline } from '../../core/time.js';
import type { Store } from '../../store/store.js';
import type { Toolset } from '../plan.js';
import type { ServerStatus } from './server.js';

export type { ServerStatus } from './server.js';

type Supervised = ReturnType<typeof import('./server.js').superviseServer>;

const START_WAIT_MS = 5000;
const LOOK_EVERY_MS = 100;

export interface McpServers {
  /** The same value until a server's list changes. A server that is down keeps the tools that it last listed. */
  current(): Toolset;
  status(): ServerStatus[];
  /** Resolves once the servers of these tools have listed what they offer, or `signal` aborts. */
  listed(toolNames: readonly string[], signal: AbortSignal): Promise<void>;
  /** Connects the servers that have `auth`. They start later than the rest, since their tokens are in the database. */
  connectProtected(store: Store, state: StateConfig): Promise<void>;
  close(): Promise<void>;
}

/** Never rejects. A server that is not ready after `waitMs` goes on connecting, and joins in a later generation. */
export async function connectServers(
  configs: Record<string, McpServerConfig>,
  log: Log,
  waitMs: number = START_WAIT_MS,
): Promise<McpServers> {
  let toolset: Toolset = { generation: 0, tools: [] };
  const servers: Supervised[] = [];
  for (const [name, config] of Object.entries(configs)) {
    if (config.auth) continue;
    // The SDK is loaded only if there is a server.
    const { superviseServer } = await import('./server.js');
    servers.push(superviseServer(name, config, log.child({ mcpServer: name }), publish));
  }

  function publish(): void {
    toolset = { generation: toolset.generation + 1, tools: servers.flatMap((server) => server.tools()) };
  }

  const waitFor = (starting: Supervised[]): Promise<unknown> =>
    withDeadline({ timeoutMs: waitMs }, () => Promise.all(starting.map(({ started }) => started))).catch(() => {
      const slow = starting.map((server) => server.status()).filter(({ state }) => state === 'connecting');
      log.warn(
        { mcpServers: slow.map(({ name }) => name) },
        'Starting without these MCP servers. They join when ready.',
      );
    });
  await waitFor(servers);

  return {
    current: () => toolset,
    status: () => servers.map((server) => server.status()),
    async listed(toolNames, signal) {
      const isAwaited = ({ name, state, tools }: ServerStatus): boolean =>
        tools === 0 && state !== 'ready' && state !== 'off' && toolNames.some((tool) => tool.startsWith(`${name}__`));
      while (!signal.aborted && servers.some((server) => isAwaited(server.status())))
        await pause(LOOK_EVERY_MS, signal);
    },
    async connectProtected(store, state) {
      const first = servers.length;
      for (const [name, config] of Object.entries(configs)) {
        if (!config.auth) continue;
        const { superviseProtected } = await import('./auth/server.js');
        const vault = (await import('./auth/vault.js')).openVault(store, state);
        servers.push(await superviseProtected(name, config, vault, log.child({ mcpServer: name }), publish));
      }
      await waitFor(servers.slice(first));
    },
    async close() {
      await Promise.all(servers.map((server) => server.close()));
    },
  };
}
