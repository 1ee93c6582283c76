import { frame, startSse } from './harness.js';
import { text } from './protocol.js';

export const CONFIRM = {
  message: 'Restart it?',
  requestedSchema: {
    type: 'object',
    properties: { sure: { type: 'boolean' }, delay: { type: 'integer', default: 5 } },
    required: ['sure'],
  },
};

/** The key under which the model is told to pass an answer on. */
export const keyIn = (note) => /"agate_answers": \{"(\w+)"/.exec(note)?.[1];

/** Its tool asks each of `questions`, and does its work only if all are accepted. */
export async function startAsking(overrides = {}) {
  const waiting = [];
  const ask = (params) =>
    new Promise((resolve) => {
      const id = waiting.push(resolve) - 1;
      server.streams.at(-1).write(frame({ jsonrpc: '2.0', id, method: 'elicitation/create', params }));
    });
  const server = await startSse({
    questions: [CONFIRM],
    replies: [],
    intercept({ id, method, result }) {
      if (method) return false;
      server.replies.push(result);
      waiting[id](result);
      return true;
    },
    async call() {
      await server.before?.();
      let accepted = true;
      for (const question of server.questions) accepted &&= (await ask(question)).action === 'accept';
      await server.after?.();
      return text(accepted ? 'done' : 'not done');
    },
    ...overrides,
  });
  return server;
}
