import type { Readable, Writable } from 'node:stream';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';
import { type Agent, runAgent } from './run-agent.js';

const DESCRIPTION =
  'Give a task to an Agate agent, and get its answer once a judge has checked it. Each call is a new conversation, so put all that it needs in the prompt.';

/** Serves `run_agent` until the host closes its end or `stopped` settles. Runs still under way are then stopped. */
export async function serveMcp(
  agent: Agent,
  { input, output, stopped }: { input: Readable; output: Writable; stopped: Promise<unknown> },
): Promise<void> {
  const server = new McpServer({ name: 'agate', version: '1' });
  const runs = new Set<Promise<unknown>>();

  server.registerTool(
    'run_agent',
    { description: DESCRIPTION, inputSchema: { prompt: z.string().describe('The task, complete in itself.') } },
    ({ prompt }, { signal, sendNotification, _meta: { progressToken } = {} }) => {
      let progress = 0;
      const report = (message: string): void => {
        if (progressToken === undefined) return;
        const params = { progressToken, progress: ++progress, message };
        sendNotification({ method: 'notifications/progress', params }).catch(() => {}); // The host has gone.
      };
      const run = runAgent(agent, prompt, { signal, report }).finally(() => runs.delete(run));
      runs.add(run);
      return run;
    },
  );

  const hungUp = new Promise((resolve) => input.on('end', resolve).on('close', resolve));
  await server.connect(new StdioServerTransport(input, output));
  await Promise.race([hungUp, stopped]);
  await server.close();
  await Promise.allSettled(runs);
}
