// An MCP server with a pretend cluster, to practise on. A restart only adds a line to restarts.log.
// It imports no package, so that it runs in any folder to which it is copied. Build a real server with an MCP SDK.
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const LOG = 'restarts.log';
const PODS = ['web-1', 'web-2', 'web-3', 'db-1'];

const said = (text, isError = false) => ({ content: [{ type: 'text', text }], isError });

const TOOLS = {
  get_pods: {
    description: 'Lists the pods, each with its use of memory.',
    inputSchema: { type: 'object', properties: {} },
    run() {
      const restarted = readFileSync(LOG, { encoding: 'utf8', flag: 'a+' }).split('\n');
      return said(PODS.map((pod) => `${pod}: memory ${restarted.includes(pod) ? 20 : 97}%`).join('\n'));
    },
  },
  restart_pod: {
    description: 'Restarts one pod.',
    inputSchema: { type: 'object', properties: { pod: { type: 'string', enum: PODS } }, required: ['pod'] },
    run({ pod }) {
      if (!PODS.includes(pod)) return said(`There is no pod named ${pod}.`, true);
      appendFileSync(LOG, `${pod}\n`);
      return said(`${pod} has been restarted.`);
    },
  },
};

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'practice-cluster', version: '1' },
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: Object.entries(TOOLS).map(([name, { run, ...tool }]) => ({ name, ...tool })) }),
  'tools/call': ({ name, arguments: input = {} }) => TOOLS[name]?.run(input) ?? said(`There is no tool ${name}.`, true),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  // A message with no id is a notification, and gets no reply.
  if (id === undefined) continue;
  const result = METHODS[method]?.(params);
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...outcome })}\n`);
}
