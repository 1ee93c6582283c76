import { expect } from 'vitest';
import { numbered, test } from '../support/bot.js';
import { lastPrompt, never } from './people.js';

test('a whole bot follows edits and deletions, leaves talk to others alone, and reads all that is shown', async ({
  startBot,
}) => {
  const s = await startBot('discord', {
    config: ({ binding, server }) => ({ bindings: [binding, { ...binding, chat: `discord:${server.forum}` }] }),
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

  // An alert's fields and a forum post's title reach the model.
  const embed = { author: { name: 'Monitor' }, fields: [{ name: 'Free', value: '2%' }], footer: { text: 'prod' } };
  const alert = server.say({ bot: true, fields: { embeds: [embed] } });
  server.say({ thread: alert.id, mention: true, text: 'why' });
  await s.sees(alert.id, 'answer3');
  expect(lastPrompt(s).text).toContain('Monitor\nFree: 2%\nprod');

  const post = server.say({ title: 'ECONNRESET on deploy', mention: true, text: 'any idea?' });
  await s.sees(post.thread, 'answer4');
  expect(lastPrompt(s).text).toContain('ECONNRESET on deploy');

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
