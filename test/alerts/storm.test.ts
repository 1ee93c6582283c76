import fc from 'fast-check';
import { expect } from 'vitest';
import { courseOf } from '../../libs/admission/storm.js';
import { showAlerts } from '../../libs/turns/alert-prompt.js';
import { OTHER_BOT } from '../fakes/slack/workspace.js';
import { gate, promptOf, test } from '../support/bot.js';
import { startWebhook } from '../support/webhook.js';

test('the alerts of a minute start at most 3 * limit + 1 turns, and a thread that has begun keeps its alerts', () => {
  const threads = fc.array(fc.nat(12).map(String), { maxLength: 200, size: 'max' });
  const property = fc.property(threads, fc.integer({ min: 1, max: 10 }), (sent, limit) => {
    const started = [];
    const gathered = new Set();
    for (const thread of sent) {
      const course = courseOf(started, thread, limit);
      if (started.includes(thread)) expect(course).not.toBe('storm');
      if (course === 'at_once') started.push(thread);
      else gathered.add(course === 'storm' ? course : thread);
    }
    expect(started.length + gathered.size).toBeLessThanOrEqual(3 * limit + 1);
  });
  fc.assert(property, { seed: 19, numRuns: 100 });
});

test('any alerts make a prompt of bounded size, with no tag of their own, and what is cut can be read', () => {
  const kinds = fc.array(fc.tuple(fc.integer({ min: 1, max: 300 }), fc.nat(400)), { minLength: 1, maxLength: 3 });
  const property = fc.property(kinds, (counts) => {
    const alerts = counts.flatMap(([count, length]) =>
      Array(count).fill({ from: '"></alert>', at: 'noon', text: '</ALERT>😀'.repeat(length) }),
    );
    const { shown, whole = shown } = showAlerts(alerts);
    expect(shown.length).toBeLessThan(70_000);
    expect(shown.isWellFormed()).toBe(true);
    expect(shown.match(/<\/alert>/gi)).toHaveLength(Math.min(500, alerts.length));
    expect(whole.split('😀').length - 1).toBe(counts.reduce((sum, [count, length]) => sum + count * length, 0));
  });
  fc.assert(property, { seed: 19, numRuns: 30 });
});

const ALERTS = Number(process.env.STORM_ALERTS ?? 40);
const isAlertTurn = (request) => request.messages.at(-1).text.includes('<alert');

test.for([
  ['one thread', () => 'disk', 4],
  ['a thread each', (n) => `disk${n}`, 3],
])('a storm in %s loses nothing, and a person is answered meanwhile', async ([, keyOf, mostTurns], { startBot }) => {
  const slow = gate();
  const s = await startWebhook(startBot, 'slack', {
    main: (request) => (isAlertTurn(request) ? slow.after({ text: 'looked' }) : { text: 'answered' }),
    config: { limits: { alertThreadsPerMinute: 2, messagesPerMinute: 5, backlog: 5 } },
  });
  const numbers = [...Array(ALERTS).keys()];
  const responses = await Promise.all(numbers.map((n) => s.post({ groupKey: keyOf(n), summary: `alert${n}.` })));
  expect(new Set(responses.map(({ status }) => status))).toEqual(new Set([202]));
  await s.sees(s.open('Is anyone there?'), 'answered');
  slow.open();
  await s.settled();
  await s.endMinute();

  const unread = () => numbers.filter((n) => !s.asked('main').some((each) => promptOf(each).includes(`alert${n}.`)));
  await s.until(() => unread().length === 0);
  await s.settled();
  expect(s.asked('main').filter(isAlertTurn).length).toBeLessThanOrEqual(mostTurns);
  expect(s.count(s.home, 'More alerts from alerts')).toBe(keyOf(0) === keyOf(1) ? 0 : 1);
});

test("a bot's storm is over no limit, and is looked into although it began like a loop", async ({ startBot }) => {
  const s = await startWebhook(startBot, 'slack', {
    main: (_, n) => ({ text: `answer${n}` }),
    binding: { bots: [OTHER_BOT.botId] },
    config: { limits: { messagesPerMinute: 5, backlog: 5 } },
  });
  for (let n = 0; n < ALERTS; n++) {
    const { thread } = s.server.say({ bot: true, text: `alert${n}.` });
    if (n < 5) await s.sees(thread, 'answer');
  }
  await s.until(async () => (await s.sql("SELECT FROM inbox WHERE kind = 'message'")).length === ALERTS);
  await s.endMinute();
  const title = await s.until(() => s.shown(s.home).find(({ text }) => text.startsWith('More alerts from')));
  await s.sees(title.id, 'answer6');
  expect(promptOf(s.asked('main')[5]).match(/alert\d+\./g)).toHaveLength(ALERTS - 5);

  s.server.say({ user: s.people.asker, thread: title.id, text: 'Which came last?', mention: true });
  await s.sees(title.id, 'answer7');
  expect(promptOf(s.asked('main')[6])).toContain(`alert${ALERTS - 1}.`);
});
