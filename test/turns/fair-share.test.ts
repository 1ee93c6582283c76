import { expect } from 'vitest';
import { gate, promptOf, test, toolResults } from '../support/bot.js';

test('someone who holds every lane gives one up at the next step, once another person waits', async ({ startBot }) => {
  const [firstStep, lastStep] = [gate(), gate()];
  const main = (request) => {
    if (!promptOf(request).includes('dig')) return { text: 'quick answer' };
    const isFirst = toolResults(request).length === 0;
    return isFirst ? firstStep.after({ toolCalls: [{ name: 'list_files' }] }) : lastStep.after({ text: 'alldone' });
  };
  const s = await startBot('slack', {
    main,
    config: (chat) => ({ bindings: [{ ...chat.binding, users: '*' }], lanes: { global: 3 } }),
  });
  const threads = [1, 2, 3].map(() => s.open('dig'));
  await s.until(() => s.model.inFlight === 3, 'one person to use all the lanes that are free');
  const place = s.open('hello', s.people.reviewer);
  await s.until(
    async () =>
      (await s.sql(`SELECT FROM session WHERE lease_until IS NULL AND due_at < now() - interval '300 ms'`)).length > 0,
  );

  firstStep.open();
  await s.sees(place, 'quick answer');
  await s.until(() => s.model.inFlight === 3, 'the lanes to be given back');
  lastStep.open();
  for (const thread of threads) await s.sees(thread, 'alldone');
  expect([s.asked('main').length, s.model.peakConcurrency]).toEqual([7, 3]);
});
