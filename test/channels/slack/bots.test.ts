import { expect, test } from 'vitest';
import { BOT, OTHER_BOT, WEBHOOK } from '../../fakes/slack/workspace.js';
import { connectSlack, FOREVER } from './harness.js';

const ALERT = {
  blocks: [{ type: 'header', text: { type: 'plain_text', text: 'Disk full' } }],
  attachments: [{ title: 'FIRING', fields: [{ title: 'Host', value: 'db1' }] }],
};

test('a bot is found by any of its ids, and its blocks and attachments are its text', async () => {
  const { listener, hear } = await connectSlack();
  for (const [bot, id, name] of [
    ['webhook', WEBHOOK.botId, WEBHOOK.name],
    ['webhook', WEBHOOK.appId, WEBHOOK.name],
    [true, OTHER_BOT.appId, OTHER_BOT.name],
    [true, OTHER_BOT.id, OTHER_BOT.name],
  ]) {
    listener.bots = [id];
    const post = await hear({ text: '', in: 'chat', bot, fields: ALERT });
    expect(post).toMatchObject({ fromBot: 'post', author: { id, name }, text: 'Disk full\n\nFIRING\nHost: db1' });
  }
});

test("a person who posts through a listed bot's app is a person, in history too", async () => {
  const { slack, channel, listener, hear } = await connectSlack();
  listener.bots = [OTHER_BOT.botId, OTHER_BOT.appId];
  const message = await hear({ text: 'restart it', in: 'chat', viaApp: true, mention: true });
  expect(message).toMatchObject({ author: { id: slack.users[0], name: 'alice' }, addressed: true });
  expect(message.fromBot).toBeUndefined();
  const later = await hear({ text: 'please', in: message.address });
  expect(await channel.history(message.address, later.id, 5)).toMatchObject([{ author: 'alice' }]);
});

test('no bot passes for a person when Slack cannot say who it is, nor the bot for another without its user', async () => {
  const { slack, listener, hear } = await connectSlack();
  listener.bots = [BOT.botId];
  slack.inject({ method: 'users.info', status: 500, times: FOREVER });
  const { address } = await hear({ text: 'first', in: 'chat' });
  slack.say({ text: 'beep', thread: address.thread, bot: true, mention: true });
  slack.say({ text: 'own', thread: address.thread, bot: 'webhook', fields: { bot_id: BOT.botId } });
  await hear({ text: 'last', in: address });
  expect(listener.offered.map(({ text }) => text)).toEqual(['first', 'last']);
});

test("an unlisted bot's posts cost one look-up between them", async () => {
  const { slack, callsOf, allAcked } = await connectSlack();
  const calls = await callsOf(async () => {
    for (const bot of [true, 'webhook', true]) slack.say({ bot, text: `ask <@${slack.users[1]}>` });
    await allAcked();
  });
  expect(calls).toEqual(['users.info']);
});
