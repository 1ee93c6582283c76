// An MCP server with a pretend cluster, to practise on. A restart only adds a line to restarts.log.
import { appendFileSync, readFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const LOG = 'restarts.log';
const PODS = ['web-1', 'web-2', 'web-3', 'db-1'];

const said = (text) => ({ content: [{ type: 'text', text }] });
const server = new McpServer({ name: 'practice-cluster', version: '1' });

server.registerTool('get_pods', { description: 'Lists the pods, each with its use of memory.' }, () => {
  const restarted = readFileSync(LOG, { encoding: 'utf8', flag: 'a+' }).split('\n');
  return said(PODS.map((pod) => `${pod}: memory ${restarted.includes(pod) ? 20 : 97}%`).join('\n'));
});

server.registerTool(
  'restart_pod',
  { description: 'Restarts one pod.', inputSchema: { pod: z.enum(PODS) } },
  ({ pod }) => {
    appendFileSync(LOG, `${pod}\n`);
    return said(`${pod} has been restarted.`);
  },
);

await server.connect(new StdioServerTransport());
