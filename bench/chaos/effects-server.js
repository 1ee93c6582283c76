// An MCP server whose every call leaves a line in the file that it is given. It refuses nothing and remembers nothing.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { answer, listed, text } from '../../test/tools/mcp/protocol.js';
import { now } from './clock.js';
import { POLICY } from './kinds.js';

/** The effect is in the middle of the call, so that a fault can fall on either side of it. */
const TAKES_MS = 300;

const [, , file] = process.argv;
const server = {
  list: () => ({ tools: Object.keys(POLICY).map((name) => listed(name)) }),
  async call(tool, { takesMs = TAKES_MS, ...input }) {
    await sleep(takesMs / 2);
    appendFileSync(file, `${JSON.stringify({ tool, ...input, at: now(), pid: process.pid })}\n`);
    await sleep(takesMs / 2);
    return text('done');
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  answer(JSON.parse(line), server).then((reply) => reply && console.log(JSON.stringify(reply)));
}
