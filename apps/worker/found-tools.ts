import { repeat } from '../../libs/core/loops.js';
import { saveFoundTools } from '../../libs/store/found-tools.js';
import { toolsOfServer } from '../../libs/tools/mcp/manifests.js';
import type { McpServers } from '../../libs/tools/mcp/servers.js';
import type { Services } from '../../libs/turns/services.js';

const LOOK_EVERY_MS = 1000;

/**
 * Stores each MCP server's list of tools whenever it changes, so that the console of any process can show it. A server
 * that this worker cannot reach keeps the list that was stored last.
 */
export async function publishFoundTools(
  { store, log }: Pick<Services, 'store' | 'log'>,
  mcp: McpServers,
  signal: AbortSignal,
): Promise<void> {
  const published = new Map<string, string>();
  await repeat({ name: 'store the list of MCP tools', everyMs: LOOK_EVERY_MS, log, signal }, async () => {
    for (const { name: server } of mcp.status().filter(({ state }) => state === 'ready')) {
      const tools = toolsOfServer(server, mcp.current().tools).sort();
      const list = JSON.stringify(tools);
      if (published.get(server) === list) continue;
      await saveFoundTools(store, server, tools);
      published.set(server, list);
    }
  }).done;
}
