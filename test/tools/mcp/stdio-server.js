// A small MCP server whose tools misbehave on request.
import { createInterface } from 'node:readline';
import { answer, LIST_CHANGED, listed, text } from './protocol.js';

const send = (message) => message && console.log(JSON.stringify(message));
const tools = {
  pid: () => text(String(process.pid)),
  crash: () => process.exit(1),
  flood: () => text('x'.repeat(11 * 2 ** 20)),
  grow() {
    tools.grown = () => text('here');
    send(LIST_CHANGED);
    return text('grew');
  },
};
const server = {
  list: () => ({ tools: Object.keys(tools).map((name) => listed(name)) }),
  call: (name) => tools[name](),
};

console.log('A banner that is not JSON');
for await (const line of createInterface({ input: process.stdin })) send(await answer(JSON.parse(line), server));
