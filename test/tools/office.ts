import { test as base, toolResults } from '../support/bot.js';
import { startOffice } from './office-server.js';

export const test = base.extend({
  async office({ task: _ }, use) {
    const office = await startOffice();
    await use(office);
    office.close();
  },
});

export const never = () => new Promise(() => {});

/** The texts of the tool results that the model was last shown. */
export const resultsIn = (s) => toolResults(s.asked('main').at(-1)).map(({ text }) => text);

/** A main model that answers each new message with these calls, and their results with `said`. */
export const callsThenSays =
  (said, ...calls) =>
  ({ messages }) =>
    messages.at(-1).role === 'tool' ? { text: said } : { toolCalls: calls.map(([name, input]) => ({ name, input })) };
