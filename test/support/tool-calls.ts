// A main model that makes whichever tool calls the test hands it.
import { toolResults } from './bot.js';

/** Has `send` write a message, which the model answers with these calls. Gives their results, once all has settled. */
export async function calling(s, send, ...calls) {
  let results;
  s.main = (request) => {
    if (request.messages.at(-1).role !== 'tool') return { toolCalls: calls.map(([name, input]) => ({ name, input })) };
    results = toolResults(request).slice(-calls.length);
    return { text: 'done' };
  };
  const place = send();
  await s.until(() => results, 'the results of the calls');
  await s.settled();
  return { place, results: results.map(({ text }) => text) };
}
