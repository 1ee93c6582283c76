import { expect } from 'vitest';
import { FINAL_FAIL, promptOf, test, verdict } from '../support/bot.js';

test('a held question is marked as held when an older hold is decided right after it', async ({ startBot }) => {
  const s = await startBot('slack', {
    judge: (_request, n) => (n <= 2 ? FINAL_FAIL : verdict()),
    config: (chat) => ({ bindings: [{ ...chat.binding, users: '*' }] }),
  });
  const thread = s.open('first question');
  const older = await s.card('Approve');
  s.server.say({ user: s.people.stranger, thread, text: 'second question', mention: true });
  await s.until(() => s.count(thread, 'held for review') === 2);
  s.press(older, 'Approve');
  await s.sees(thread, 'answer1');
  s.server.say({ user: s.people.asker, thread, text: 'third question', mention: true });
  await s.sees(thread, 'answer3');
  expect(promptOf(s.asked('main')[2])).toMatch(/second question.*is held for review.*third question/s);
});
