import { expect, test } from 'vitest';
import { eventually } from '../conformance/fixture.js';
import { connectSlack } from './harness.js';

test('an edit is reported, as the whole message, only when a person makes it address the bot', async () => {
  const { slack, listener, hear, allAcked } = await connectSlack();
  const mention = `<@${slack.bot.id}>`;
  const first = await hear({ text: 'why', in: 'chat' });
  slack.editMessage(first.id, 'why is it red');
  slack.editMessage(slack.say({ bot: true, text: 'beep' }).id, `${mention} beep`);
  await allAcked();
  expect(listener.offered).toEqual([first]);

  slack.editMessage(first.id, `${mention} why is it red`);
  await allAcked();
  slack.previewLink(first.id, 'https://example.com');
  await allAcked();
  // Like any mention, it comes as both `message` and `app_mention`.
  const edit = { ...first, text: 'why is it red', addressed: true, edited: true };
  expect(listener.offered).toEqual([first, edit, edit]);
});

test('a deletion is reported after its message, and a root that leaves a tombstone counts', async () => {
  const { slack, listener, harness, allAcked } = await connectSlack();
  const deletions = [];
  listener.deleted = async ({ account, address, id }) => {
    deletions.push({ account, chat: address.chat, id, wasStored: listener.stored.some((each) => each.id === id) });
  };
  const root = slack.say({ text: 'a topic' });
  const reply = slack.say({ text: 'a reply', thread: root.id });
  for (const { id } of [root, reply]) slack.deleteMessage(id);
  await allAcked();
  expect(slack.envelopes[2].payload.event.message.subtype).toBe('tombstone');
  expect(deletions).toEqual(
    [root, reply].map(({ id }) => ({ account: harness.account, chat: root.channel, id, wasStored: true })),
  );
});

test('a deletion that cannot be stored is not acknowledged, and comes again', async () => {
  const { slack, listener, hear } = await connectSlack();
  const { id } = await hear({ text: 'oops', in: 'dm' });
  const attempts = [];
  listener.deleted = async (message) => {
    if (attempts.push(message.id) === 1) throw new Error('The database is down.');
  };
  slack.deleteMessage(id);
  await eventually(() => expect(attempts).toEqual([id, id]));
});
