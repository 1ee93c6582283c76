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

test('a turn that has yielded makes a call before it yields again', async ({ startBot }) => {
  const lastStep = gate();
  const s = await startBot('slack', { main: () => lastStep.after({ text: 'alldone' }) });
  // Someone who waits for good, since no worker can have this session.
  await s.sql(`
    INSERT INTO session (id, platform, chat, principal, due_at) VALUES ('stuck', 'slack', 'C', 'other', now() - interval '1 minute');
    CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER skip BEFORE UPDATE ON session FOR EACH ROW WHEN (OLD.id = 'stuck') EXECUTE FUNCTION skip()`);
  const threads = [1, 2, 3].map(() => s.open('dig'));
  await s.until(() => s.model.inFlight === 3, 'each turn to reach the model');
  lastStep.open();
  for (const thread of threads) await s.sees(thread, 'alldone');
  expect(await s.sql('SELECT max(epoch) AS claims FROM session')).toEqual([{ claims: 2 }]);
});
