import { gate, PLATFORMS, test, verdict } from '../support/bot.js';
import { atRest, never } from './people.js';

const typingIn = (s) =>
  new Set(s.server.calls.flatMap(({ method, params }) => (method === 'sendChatAction' ? Number(params.chat_id) : [])));

const SIGN = {
  slack: (s, place) => s.server.status(place) === 'processing',
  discord: (s, place) => s.server.status(place) === 'typing',
  telegram: (s, place) => typingIn(s).has(place),
};

/** Spares the wait for a note by making the stored messages older. */
const age = (s) => s.sql("UPDATE inbox SET received_at = received_at - interval '10 s'");

test.concurrent.for(PLATFORMS)(
  '%s: a long turn shows a sign, then one note that is edited and removed',
  async (platform, { startBot, expect }) => {
    const [thinking, judging] = [gate(), gate()];
    const s = await startBot(platform, {
      main: () => thinking.after({ text: 'forty-two' }),
      judge: () => judging.after(verdict()),
    });
    const place = s.open('think hard');
    await s.until(() => SIGN[platform](s, place) && s.asked('main').length === 1);
    await age(s);
    await s.sees(place, 'Working on it');
    const [{ id }] = s.shown(place);

    thinking.open();
    await s.sees(place, 'checking the answer');
    expect(s.shown(place).map((each) => each.id)).toEqual([id]);
    judging.open();
    await s.sees(place, 'forty-two');
    await atRest(s);
    await s.settled();
    expect(s.texts(place)).toEqual(['forty-two']);
    if (platform === 'slack') expect(s.server.status(place)).toBe('active');
  },
);

test.concurrent('the next gateway clears the note and the status of one that was killed', async ({
  startBot,
  expect,
}) => {
  const s = await startBot('slack', { process: true, main: never });
  const place = s.open('think hard');
  await s.until(() => s.asked('main').length === 1);
  await age(s);
  await s.sees(place, 'Working on it');
  s.main = () => ({ text: 'resumed' });
  await s.restart('kill');
  await s.sees(place, 'resumed');
  await atRest(s);
  expect(s.texts(place)).toEqual(['resumed']);
  expect(s.server.status(place)).toBe('active');
});

test.concurrent('a queued message shows its place, and a stop removes the note', async ({ startBot, expect }) => {
  const s = await startBot('telegram', { main: never, config: { lanes: { global: 1 } } });
  s.open('think hard', s.people.reviewer);
  await s.until(() => s.asked('main').length === 1);
  const place = s.open('me too');
  await s.until(() => SIGN.telegram(s, place));
  await age(s);
  await s.sees(place, 'next in the queue');
  s.say(place, '/stop');
  await s.sees(place, 'Stopped.');
  await s.until(() => s.texts(place).length === 1);
  expect(s.texts(place)).toEqual(['Stopped.']);
});

test.concurrent("work that a reviewer's decision starts shows its progress too", async ({ startBot, expect }) => {
  const thinking = gate();
  const call = { toolCalls: [{ name: 'write_file', input: { path: 'a', content: 'b' } }] };
  const s = await startBot('discord', {
    main: (_, n) => (n === 1 ? call : thinking.after({ text: 'forty-two' })),
    config: { agents: { default: { tools: { ask: ['write_file'] } } } },
  });
  const place = s.open('write it');
  const card = await s.card('Allow');
  await atRest(s);
  s.press(card, 'Allow');
  await s.until(() => s.asked('main').length === 2);
  await s.sql("UPDATE inbox SET resumed_at = resumed_at - interval '10 s'");
  await s.sees(place, 'Working');
  thinking.open();
  await s.sees(place, 'forty-two');
  await atRest(s);
  expect(s.count(place, 'Working')).toBe(0);
});

test.concurrent('everyone in a crowd gets a sign', async ({ startBot, expect }) => {
  const config = { lanes: { global: 1 }, bindings: [{ chat: 'telegram:dm', users: '*' }] };
  const s = await startBot('telegram', { main: never, config });
  const crowd = Array.from({ length: 80 }, (_, n) => s.open('hello', 200_000 + n));
  await s.until(() => typingIn(s).size >= crowd.length);
  expect(typingIn(s)).toEqual(new Set(crowd));
});

test.concurrent('a sign that hangs does not delay the answer', async ({ startBot, expect }) => {
  const thinking = gate();
  const s = await startBot('telegram', { main: () => thinking.after({ text: 'forty-two' }) });
  s.server.inject({ method: 'sendChatAction', drop: 'silence' });
  const place = s.open('hello');
  await s.until(() => SIGN.telegram(s, place));
  thinking.open();
  await s.sees(place, 'forty-two');
  expect(await s.sql('SELECT busy FROM inbox')).toEqual([{ busy: true }]);
});
