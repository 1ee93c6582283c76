// A hook that kills the worker that runs a `killer` message, as a bug in a hook or a lack of memory would.
import { appendFileSync } from 'node:fs';
import { requestsIn } from './kinds.js';

export default {
  PreVerify({ request }) {
    const killer = requestsIn(request).find(({ kills }) => kills);
    if (!killer) return;
    appendFileSync(process.env.DRILL_KILLS, `${JSON.stringify({ message: killer.id, pid: process.pid })}\n`);
    process.kill(process.pid, 'SIGKILL');
  },
};
