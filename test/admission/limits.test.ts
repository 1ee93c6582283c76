import { expect } from 'vitest';
import { allSentToModels, lastPrompt, stored } from '../gateway/people.js';
import { gate, test } from '../support/bot.js';

const minute = () => Math.floor(Date.now() / 60_000);

test('a message over the size limit gets one notice, and one at the limit is read', async ({ startBot }) => {
  const s = await startBot('slack', { config: { limits: { messageCharacters: 200 } } });
  const place = s.open('x'.repeat(201));
  await s.sees(place, 'limit of 200 characters');
  await s.sees(s.open('y'.repeat(200)), 'answer1');
  await s.settled();
  expect(s.texts(place)).toHaveLength(1);
  expect(allSentToModels(s)).not.toContain('x'.repeat(201));
});

test.for([
  [{ messagesPerMinute: 3 }, 'limit of 3 messages a minute'],
  [{ backlog: 3 }, '3 messages are already waiting'],
])(
  'past %j there is one notice a minute, and commands and other people go on',
  async ([limits, notice], { startBot }) => {
    const slow = gate();
    const main = (_, n) => (n === 1 ? slow.after({ text: 'answer1' }) : { text: `answer${n}` });
    const s = await startBot('telegram', { main, config: { limits } });
    const place = s.open('first');
    await s.until(() => s.asked('main').length === 1);

    const from = minute();
    for (const text of ['kept1', 'kept2', 'extra1', 'extra2', 'extra3', '!status']) s.say(place, text);
    await stored(s, 7);
    await s.sees(place, 'Spent in this');
    expect(s.count(place, notice)).toBeGreaterThan(0);
    expect(s.count(place, notice)).toBeLessThanOrEqual(1 + minute() - from);
    await s.sees(s.open('hello', s.people.reviewer), 'answer2');

    slow.open();
    await s.sees(place, 'answer3');
    expect(lastPrompt(s).text).toMatch(/kept1.*kept2/s);
    expect(allSentToModels(s)).not.toMatch(/extra\d/);
  },
);
