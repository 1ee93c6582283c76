// A Slack bot that makes whichever tool calls a test hands it, in DMs and in a channel.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { derivedId, sha256 } from '../../../libs/core/ids.js';
import { toolResults } from '../../support/bot.js';

export const fileOf = (name, text) => ({
  name,
  data: Buffer.from(text),
  path: `uploads/${derivedId(sha256(text)).slice(0, 8)}/${name}`,
});

/** The asker has the agent `first`, and everyone else has `default`. */
export const bindings = ({ binding, people }, first = 'default') => [
  { chat: binding.chat, users: [people.asker], agent: first },
  { chat: binding.chat, users: '*' },
  { chat: 'slack:dm', users: [people.asker, people.reviewer] },
];

/** Sends a message, which the model answers with each batch of calls in turn. Gives the results of the last. */
export async function turn(s, message, ...batches) {
  let results;
  let round = 0;
  s.main = (request) => {
    if (request.system.includes('another agent')) return s.subAgent(request);
    const batch = batches[round++];
    if (batch) return { toolCalls: batch.map(([name, input]) => ({ name, input })) };
    results = toolResults(request)
      .slice(-batches.at(-1)?.length)
      .map(({ text }) => text);
    return { text: 'done' };
  };
  const { thread } = s.server.say({ user: s.people.asker, text: 'go', mention: !message.dm, ...message });
  await s.until(() => results, 'the results of the calls');
  await s.settled();
  return { thread, results };
}

/** The files under a folder that hold this word. */
export async function holding(folder, word) {
  const paths = await readdir(folder, { recursive: true });
  const texts = await Promise.all(paths.map((path) => readFile(join(folder, path), 'utf8').catch(() => '')));
  return paths.filter((_, at) => texts[at].includes(word));
}
