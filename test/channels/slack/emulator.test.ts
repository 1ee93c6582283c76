// The adapter's Web API calls, against an emulator that others wrote. It has no Socket Mode, so what would come over
// the socket is handed to the adapter's handlers directly.
import { WebClient } from '@slack/web-api';
import { createEmulator } from 'emulate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { oneAttempt } from '../../../libs/channels/slack/api.js';
import { createCatchUp } from '../../../libs/channels/slack/catch-up.js';
import { createSlackChannel } from '../../../libs/channels/slack/channel.js';
import { onCommand } from '../../../libs/channels/slack/commands.js';
import { identify, SCOPES } from '../../../libs/channels/slack/identity.js';
import { createNames } from '../../../libs/channels/slack/names.js';
import { onInteraction } from '../../../libs/channels/slack/presses.js';
import { TIMING } from '../../../libs/channels/slack/timing.js';
import { newId } from '../../../libs/core/ids.js';
import { silentLog as log } from '../../../libs/core/log.js';
import { page, recordingListener } from '../conformance/fixture.js';

const { signal } = new AbortController();
const DATA = Buffer.from(Array.from({ length: 512 }, (_, index) => index % 256));

/** A workspace in which alice has asked something. The bot has exactly the manifest's scopes, unless told otherwise. */
async function workspace(scopes = SCOPES) {
  const slack = {
    strict_scopes: true,
    users: [{ name: 'alice' }, { name: 'agate' }],
    channels: [{ name: 'help' }],
    tokens: [
      { token: 'xoxb-agate', user: 'agate', scopes },
      { token: 'xoxp-alice', user: 'alice' },
    ],
  };
  const emulator = await createEmulator({ service: 'slack', port: 0, seed: { slack } });
  onTestFinished(emulator.close);
  const config = { botToken: 'xoxb-agate', appToken: 'xapp-unused', apiUrl: `${emulator.url}/api/` };
  const [web, alice] = [config.botToken, 'xoxp-alice'].map(
    (t) => new WebClient(t, oneAttempt(config.apiUrl, 5000, log)),
  );
  const { ts, channel: chat, message } = await alice.chat.postMessage({ channel: 'help', text: 'a question' });
  const listener = recordingListener();
  const names = createNames(web, 5000, log);
  return {
    alice,
    user: message.user,
    place: { platform: 'slack', chat, thread: ts },
    channel: createSlackChannel(config, log),
    listening: { config, web, names, timing: TIMING, log, listener, bot: await identify(web, log) },
    say: (text) => alice.chat.postMessage({ channel: chat, thread_ts: ts, text }),
    replies: async () => (await alice.conversations.replies({ channel: chat, ts })).messages.slice(1),
  };
}

test('a message is posted, edited and removed', async () => {
  const { channel, place, replies } = await workspace();
  const id = await channel.send(place, page('**held**', [{ label: 'Approve', data: 'yes' }]), { id: newId() });
  const blocks = [{ type: 'rich_text' }, { type: 'actions', elements: [{ value: 'yes' }] }];
  expect(await replies()).toMatchObject([{ ts: id, text: 'held', blocks }]);
  await channel.edit(place, id, page('decided'));
  expect(await replies()).toMatchObject([{ ts: id, text: 'decided', blocks: blocks.slice(0, 1) }]);
  await channel.remove(place, id);
  await channel.remove(place, id);
  expect(await replies()).toEqual([]);
});

test.each([page('answer'), { kind: 'file', name: 'data.bin', data: DATA }])(
  'a $kind that may have arrived is found, not sent again',
  async (part) => {
    const { channel, place, replies } = await workspace();
    const attempt = { id: newId(), uncertainSince: new Date() };
    const id = await channel.send(place, part, attempt);
    expect(await channel.send(place, part, attempt)).toBe(id);
    expect(await replies()).toHaveLength(1);
  },
);

test('a file goes up and comes down byte for byte', async () => {
  const { channel, place } = await workspace();
  const ref = await channel.send(place, { kind: 'file', name: 'data.bin', data: DATA }, { id: newId() });
  expect(await channel.download({ ref, name: 'data.bin' }, 1000, signal)).toEqual(DATA);
  await channel.remove(place, ref);
  await expect(channel.download({ ref, name: 'data.bin' }, 1000, signal)).rejects.toMatchObject({ kind: 'unreadable' });
});

test('being busy is a reaction, as the emulator has no agent status', async () => {
  const { alice, channel, place } = await workspace();
  const reactions = async () =>
    (await alice.reactions.get({ channel: place.chat, timestamp: place.thread })).message.reactions ?? [];
  await channel.showBusy(place, place.thread, true);
  expect(await reactions()).toMatchObject([{ name: 'eyes' }]);
  await channel.showBusy(place, place.thread, false);
  expect(await reactions()).toEqual([]);
});

test("a thread's history has readable names", async () => {
  const { channel, place, user, say } = await workspace();
  await say(`<@${user}> in <#${place.chat}>`);
  expect(await channel.history(place, (await say('and now')).ts, 10)).toEqual([
    { author: 'alice', text: 'a question' },
    { author: 'alice', text: '@alice in #help' },
  ]);
});

test('missed messages are read from history', async () => {
  const { listening, place, say } = await workspace();
  await say('a reply');
  const texts = [];
  const needs = { ...listening, backoff: TIMING.backoff, signal, report: async (_, { text }) => void texts.push(text) };
  await createCatchUp({ since: new Date(Date.now() - 60_000), places: [place] }, needs).all();
  expect(texts).toEqual(['a question', 'a reply']);
});

test('the question of a slash command is posted', async () => {
  const { alice, listening, place, user } = await workspace();
  await onCommand(listening, { channel_id: place.chat, user_id: user, text: 'what is a quince' }, async () => {});
  const [{ ts, text }] = (await alice.conversations.history({ channel: place.chat })).messages;
  expect(text).toBe('alice asked: what is a quince');
  expect(listening.listener.stored).toMatchObject([{ id: ts, text: 'what is a quince' }]);
});

test.each([
  ['chat', 'postEphemeral', { say: 'Noted.' }],
  ['views', 'open', { form: { title: 'Revise', label: 'What should change' } }],
])('a press is answered with %s.%s', async (family, method, reply) => {
  const { listening, place, user } = await workspace();
  const { trigger_id } = await listening.web.apiCall('views.generateTriggerId', { user_id: user });
  const call = vi.spyOn(listening.web[family], method);
  listening.listener.reply = async () => reply;
  const container = { channel_id: place.chat, message_ts: place.thread };
  const press = { type: 'block_actions', user: { id: user }, trigger_id, container, actions: [{ value: 'yes' }] };
  await onInteraction(listening, press, async () => {});
  expect(call).toHaveResolvedWith(expect.objectContaining({ ok: true }));
});

test('a missing scope and an unknown channel name their fixes', async () => {
  const { channel, place } = await workspace(SCOPES.filter((scope) => scope !== 'files:write'));
  const failure = (fix) => ({ failure: { kind: 'permanent' }, message: expect.stringContaining(fix) });
  const file = { kind: 'file', name: 'data.bin', data: DATA };
  await expect(channel.send(place, file, { id: newId() })).rejects.toMatchObject(failure('files:write'));
  const elsewhere = { platform: 'slack', chat: 'C0NOWHERE' };
  await expect(channel.send(elsewhere, page('answer'), { id: newId() })).rejects.toMatchObject(failure('/invite'));
});
