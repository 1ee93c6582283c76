import { expect } from 'vitest';
import { numbered, test } from '../support/bot.js';
import { lastPrompt, never } from './people.js';

test('a whole bot follows edits and deletions, leaves talk to others alone, and reads all that is shown', async ({
  startBot,
}) => {
  const s = await startBot('slack', {
    config: ({ binding }) => ({ bindings: [binding, { ...binding, chat: 'slack:dm' }] }),
  });
  const { server } = s;
  const { asker, reviewer } = s.people;
  const mention = `<@${server.bot.id}>`;

  // A mention that is edited in, and edited again, gets one answer.
  const { id, thread } = server.say({ text: 'why is it red' });
  server.editMessage(id, `${mention} why is it red`);
  await s.sees(thread, 'answer1');
  server.editMessage(id, `${mention} why is it still red`);

  // A message to another person starts no turn, and is only quoted in the next.
  s.say(thread, `<@${reviewer}> can you look`);
  s.say(thread, 'and now?');
  await s.sees(thread, 'answer2');
  await s.settled();
  expect(s.asked('main')).toHaveLength(2);
  expect(lastPrompt(s).text).toMatch(/<quote[^>]*>@bob can you look.*<message[^>]*>and now\?/s);

  // An alert's fields reach the model, and so does what a thread in a DM hangs from.
  const attachment = {
    pretext: 'Firing',
    title: 'Disk',
    title_link: 'https://example.com',
    fields: [{ title: 'Free', value: '2%' }],
  };
  const alert = server.say({ bot: true, fields: { attachments: [attachment] } });
  server.say({ thread: alert.id, mention: true, text: 'why' });
  await s.sees(alert.id, 'answer3');
  expect(lastPrompt(s).text).toContain('Firing\nDisk (https://example.com)\nFree: 2%');

  const [, root] = ['the day before', 'the report'].map((text) => server.say({ bot: true, dm: true, text }));
  server.say({ dm: true, thread: root.id, text: 'explain' });
  await s.sees(root.id, 'answer4');
  expect(lastPrompt(s).text).toMatch(/the day before.*the report.*explain/s);

  // A deleted question ends its turn.
  s.main = never;
  const regretted = server.say({ user: asker, mention: true, text: 'wrong channel' });
  await s.until(() => s.asked('main').length === 5);
  s.main = numbered;
  server.deleteMessage(regretted.id);
  await s.until(async () => (await s.sql("SELECT FROM turn WHERE state <> 'ended'")).length === 0);
  await s.settled();
  expect(s.asked('main')).toHaveLength(5);
  expect(server.messages().filter(({ text }) => text.includes('answer'))).toHaveLength(4);
});
