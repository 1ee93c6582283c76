import { expect, test } from 'vitest';
import { eventually } from '../conformance/fixture.js';
import { connectDiscord } from './harness.js';

test('an edit is reported, as the whole message, only when a person makes it address the bot', async () => {
  const { discord, listener, harness, hear, stored } = await connectDiscord();
  const mention = `<@${discord.bot.id}>`;
  const thread = harness.openThread();
  const said = harness.say({ text: 'why', in: thread });
  discord.editMessage(said.id, 'why is it red');
  discord.editMessage(harness.say({ bot: true, text: 'beep', in: thread }).id, `${mention} beep`);
  discord.editMessage(said.id, `${mention} why is it red`);
  discord.previewLink(said.id, 'https://example.com');
  await hear({ text: 'last', in: thread });
  const first = await stored(said);
  const edit = { ...first, text: 'why is it red', addressed: true, edited: true };
  expect(listener.offered.filter(({ id }) => id === said.id)).toEqual([first, edit]);
  expect(listener.offered.filter(({ edited }) => edited)).toEqual([edit]);
});

test.each([
  ['never edited', null],
  ['edited long ago', '2020-01-01T00:00:00.000Z'],
])('a preview added to a mention that was %s is no edit', async (_, edited_timestamp) => {
  const { discord, listener, hear } = await connectDiscord();
  const { id } = await hear({ text: 'see', mention: true, in: 'dm', fields: { edited_timestamp } });
  discord.previewLink(id, 'https://example.com');
  await hear({ text: 'last', in: 'dm' });
  expect(listener.offered).toHaveLength(2);
});

test('deletions are reported under their chat, after their messages: one, many, or a whole forum post', async () => {
  const { discord, listener, harness } = await connectDiscord();
  const deletions = new Map();
  listener.deleted = async ({ account, address, id }) => {
    deletions.set(id, { account, chat: address.chat, wasStored: listener.stored.some((each) => each.id === id) });
  };
  const root = discord.say({ text: 'a topic' });
  const replies = ['one', 'two'].map((text) => discord.say({ text, thread: root.id }));
  const dm = discord.say({ text: 'oops', dm: true });
  const post = discord.say({ title: 'Help', text: 'why' });
  discord.deleteMessage(...replies.map(({ id }) => id));
  discord.deleteMessage(dm.id);
  // The message that a thread was opened from outlives the thread.
  discord.deleteThread(root.id);
  discord.deleteThread(post.id);
  const expected = [...replies, dm, post].map(({ id, channel }) => [
    id,
    { account: harness.account, chat: channel, wasStored: true },
  ]);
  await eventually(() => expect(deletions).toEqual(new Map(expected)));
});

test('a deletion that cannot be stored is kept, and reported again', async () => {
  const { discord, listener, hear } = await connectDiscord();
  const { id } = await hear({ text: 'oops', in: 'dm' });
  const attempts = [];
  listener.deleted = async (message) => {
    if (attempts.push(message.id) === 1) throw new Error('The database is down.');
  };
  discord.deleteMessage(id);
  await eventually(() => expect(attempts).toEqual([id, id]));
});
