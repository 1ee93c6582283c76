import { describe, expect, test } from 'vitest';
import { DownloadError } from '../../../libs/channels/channel.js';
import { mayHoldToken } from '../../../libs/channels/slack/files.js';
import { eventually } from '../conformance/fixture.js';
import { connectSlack, FOREVER, NEVER } from './harness.js';

const unaborted = new AbortController().signal;

describe('events', () => {
  test.each(['message', 'app_mention'])('the twins of a mention are one message (%s first)', async (first) => {
    const { slack, listener, allAcked } = await connectSlack();
    slack.say({ text: 'hello', mention: true, mentionFirst: first === 'app_mention' });
    await allAcked();
    expect(slack.envelopes[0].payload.event.type).toBe(first);
    expect(listener.offered).toHaveLength(2);
    expect(listener.offered[0]).toEqual(listener.offered[1]);
  });

  test('link previews, deletions and service messages are acknowledged, and are no new messages', async () => {
    const { slack, listener, allAcked } = await connectSlack();
    const { id } = slack.say({ text: 'see <https://example.com>', dm: true });
    slack.previewLink(id, 'https://example.com');
    slack.deleteMessage(id);
    for (const subtype of ['channel_join', 'ekm_access_denied', 'not_invented_yet']) slack.say({ fields: { subtype } });
    for (const user of ['USLACKBOT', 'USLACK']) slack.say({ user, text: 'a reminder' });
    await allAcked();
    expect(listener.offered.map((message) => message.id)).toEqual([id]);
  });

  test.each(['thread_broadcast', 'me_message'])('a %s is a message', async (subtype) => {
    const { slack, stored } = await connectSlack();
    const { id } = slack.say({ text: 'hello', thread: slack.say({ text: 'a topic' }).id, fields: { subtype } });
    expect(await stored({ id, address: { chat: slack.channels[0] } })).toMatchObject({ place: 'thread' });
  });

  test('a message is acknowledged only once it is stored, and other conversations do not wait for it', async () => {
    const { slack, listener, hear, allAcked } = await connectSlack();
    let finish;
    const slow = new Promise((resolve) => {
      finish = resolve;
    });
    listener.store = ({ text }) => text === 'slow' && slow;
    slack.say({ text: 'slow', dm: true });
    await hear({ text: 'quick', in: 'chat' });
    await eventually(() => expect(slack.envelopes.map(({ ackedAt }) => Boolean(ackedAt))).toEqual([false, true]));
    finish();
    await allAcked();
  });

  test("the stop button of a thread's status is !stop", async () => {
    const { slack, listener, asked } = await connectSlack();
    const address = await asked();
    slack.pressStop({ thread: address.thread });
    await eventually(() => expect(listener.stored[1]).toMatchObject({ address, text: '!stop', addressed: true }));
  });
});

describe('text', () => {
  test.each([
    ['ask <@U0000000002> in <#C0000000002|>', 'ask @bob in #random'],
    ['<@U0000000BOT>: hello <!here>', 'hello @here'],
    ['tell <!subteam^S1|@ops>', 'tell @ops'],
    ['<https://example.com/a_b|the page>', 'the page (https://example.com/a_b)'],
    ['<http://example.com|example.com> <mailto:a@example.org|a@example.org>', 'example.com a@example.org'],
  ])('%s reads as %s', async (text, read) => {
    const { hear } = await connectSlack();
    expect((await hear({ text, in: 'dm' })).text).toBe(read);
  });

  test('a shared message is the quote', async () => {
    const { hear } = await connectSlack();
    const attachments = [{ is_share: true, author_name: 'bob', text: 'a &lt; b' }];
    const { quote } = await hear({ text: 'is it so', in: 'dm', fields: { attachments } });
    expect(quote).toEqual({ author: 'bob', text: 'a < b' });
  });

  test('a name that Slack is slow to give holds up no message, and is not asked for each time', async () => {
    const { slack, hear, callsOf } = await connectSlack({ timing: { nameMs: 50 } });
    slack.inject({ method: 'users.info', hold: NEVER, times: FOREVER });
    expect((await hear({ text: 'one', in: 'dm' })).author.name).toBe(slack.users[0]);
    await slack.waitFor(() => slack.calls.some(({ method }) => method === 'users.info'));
    expect(await callsOf(() => hear({ text: 'two', in: 'dm' }))).toEqual([]);
  });

  test("a long thread's history is read across pages, bots included", async () => {
    const { slack, channel } = await connectSlack();
    const root = slack.say({ bot: true, fields: { attachments: [{ fallback: 'disk full' }] } });
    const texts = Array.from({ length: 250 }, (_, index) => `reply ${index}`);
    for (const text of texts) slack.say({ text, thread: root.id });
    const { id } = slack.say({ text: 'why', thread: root.id });
    expect(await channel.history({ platform: 'slack', chat: root.channel, thread: root.id }, id, 300)).toEqual([
      { author: 'otherbot', text: 'disk full' },
      ...texts.map((text) => ({ author: 'alice', text })),
    ]);
  });
});

describe('a thread in a DM', () => {
  test('has earlier messages: its root, and the twenty before that', async () => {
    const { slack, channel, hear, stored } = await connectSlack();
    const texts = Array.from({ length: 30 }, (_, index) => `message ${index}`);
    const root = texts.map((text) => slack.say({ text, dm: true })).at(-1);
    expect((await hear({ text: 'after the root', in: 'dm' })).hasEarlier).toBeUndefined();
    const { id } = slack.say({ text: 'why', dm: true, thread: root.id });
    const { address, hasEarlier } = await stored({ id, address: { chat: root.channel } });
    const read = async (limit) => (await channel.history(address, id, limit)).map(({ text }) => text);
    expect(hasEarlier).toBe(true);
    expect(await read(50)).toEqual(texts.slice(-21));
    expect(await read(3)).toEqual(texts.slice(-3));
    expect(await read(1)).toEqual(texts.slice(-1));
  });

  test('that is a new chat with the agent follows from nothing', async () => {
    const { slack, channel } = await connectSlack();
    slack.say({ text: 'another matter', dm: true });
    const root = slack.say({ text: 'New chat', dm: true, fields: { subtype: 'assistant_app_thread' } });
    const { id } = slack.say({ text: 'hello', dm: true, thread: root.id });
    expect(await channel.history({ platform: 'slack', chat: root.channel, thread: root.id }, id, 50)).toEqual([]);
  });
});

describe('blocks', () => {
  const raw = (text) => ({ type: 'raw_text', text });
  const mrkdwn = (text) => ({ type: 'mrkdwn', text });
  const section = (text) => ({ type: 'section', text: mrkdwn(text) });
  const rich = (...elements) => ({ type: 'rich_text', elements: [{ type: 'rich_text_section', elements }] });
  const words = (text) => rich({ type: 'text', text });
  const table = {
    type: 'table',
    rows: [
      [words('Who'), raw('<a|b> &amp;'), raw('Sum')],
      [rich({ type: 'user', user_id: 'U0000000002' }), null, { type: 'raw_number', value: 1200 }],
    ],
  };
  const TABLE = '| Who | <a\\|b> &amp; | Sum |\n| @bob |  | 1200 |';
  const pasted = { fallback: '[no preview available]', blocks: [table] };
  const alert = [
    { type: 'header', text: { type: 'plain_text', text: 'Disk full' } },
    { ...section('on *db1*'), fields: [mrkdwn('Free: 2%')] },
    { type: 'context', elements: [{ type: 'image' }, mrkdwn('<https://example.com|runbook>')] },
  ];
  const ALERT = 'Disk full\non *db1*\nFree: 2%\nrunbook (https://example.com)';
  const deep = Array.from({ length: 500 }).reduce((inner) => rich(inner), raw('lost'));

  test.each([
    ['pasted', { blocks: [words('sum this')], attachments: [pasted] }],
    ['written in place', { blocks: [words('sum this'), table] }],
    ["pasted beside a link's preview", { attachments: [{ is_app_unfurl: true, blocks: [table] }, pasted] }],
    ['among malformed blocks', { blocks: 7, attachments: [null, { blocks: [null, { type: 'table' }, deep, table] }] }],
  ])('a table follows the text (%s)', async (_, fields) => {
    const { hear } = await connectSlack();
    expect((await hear({ text: 'sum this', in: 'dm', fields })).text).toBe(`sum this\n\n${TABLE}`);
  });

  test("a shared message's blocks are in the quote alone", async () => {
    const { hear } = await connectSlack();
    const attachments = [
      { is_share: true, blocks: [...alert, table], message_blocks: [{ message: { blocks: alert } }] },
    ];
    expect(await hear({ text: 'why', in: 'dm', fields: { attachments } })).toMatchObject({
      text: 'why',
      quote: { text: `${ALERT}\n${TABLE}` },
    });
  });

  test('history has what blocks say, once', async () => {
    const { slack, channel } = await connectSlack();
    const cases = [
      [{ blocks: alert }, ALERT],
      [{ text: 'Disk full on db1', blocks: alert }, ALERT],
      [{ text: 'Alert: Disk full', blocks: alert }, `Alert: ${ALERT}`],
      [{ text: 'db15 is down', blocks: [section('5')] }, 'db15 is down\n5'],
      [{ text: 'un*believ*able', blocks: [words('unbelievable')] }, 'un*believ*able'],
      [{ text: 'The bu…', blocks: [words('The build is green')] }, 'The build is green'],
      [{ text: 'A new alert has come', blocks: [words('db1 is down')] }, 'db1 is down'],
      [{ text: 'sum this', attachments: [pasted] }, `sum this\n${TABLE}`],
      [{ blocks: [{ type: 'section', text: 7, fields: [7, mrkdwn('kept')] }, deep] }, 'kept'],
    ];
    const root = slack.say({ text: 'alerts' });
    for (const [fields] of cases) slack.say({ bot: true, thread: root.id, fields });
    const { id } = slack.say({ text: 'why', thread: root.id });
    const quotes = await channel.history({ platform: 'slack', chat: root.channel, thread: root.id }, id, cases.length);
    expect(quotes.map(({ text }) => text)).toEqual(cases.map(([, text]) => text));
  });
});

describe('files', () => {
  async function withFile(file) {
    const fixture = await connectSlack();
    const { files } = await fixture.hear({ text: '', in: 'dm', file: { data: Buffer.from('some text'), ...file } });
    const download = () => fixture.channel.download(files[0], 1000, unaborted);
    return { ...fixture, file: files[0], download, failure: () => fixture.errorOf(download(), DownloadError) };
  }
  const NAMES_SCOPE = { kind: 'unreadable', message: expect.stringContaining('files:read') };

  test('a sign-in page is not passed on as the file, and the scope is named', async () => {
    const { failure } = await withFile({ name: 'notes.txt', signIn: true });
    expect(await failure()).toMatchObject(NAMES_SCOPE);
  });

  test('a missing scope is named', async () => {
    const { slack, failure } = await withFile({ name: 'notes.txt' });
    slack.scopes.delete('files:read');
    expect(await failure()).toMatchObject(NAMES_SCOPE);
  });

  test('a web page that somebody uploaded is a file like any other', async () => {
    const data = Buffer.from('<!DOCTYPE html><html></html>');
    const { download } = await withFile({ name: 'page.html', data });
    expect(await download()).toEqual(data);
  });

  test("a shared message's file comes with it", async () => {
    const { channel, hear, file } = await withFile({ name: 'notes.txt' });
    const attachments = [{ is_share: true, files: [{ id: file.ref, name: file.name }] }, { files: [{ id: 'F0' }] }];
    const { files } = await hear({ text: 'read it', in: 'dm', fields: { attachments } });
    expect(files).toEqual([{ ref: file.ref, name: 'notes.txt', quoted: true }]);
    expect(String(await channel.download(files[0], 1000, unaborted))).toBe('some text');
  });

  test('an audio clip is a voice note', async () => {
    expect((await withFile({ name: 'clip.m4a', subtype: 'slack_audio' })).file.voice).toBe(true);
  });

  test.each([
    ['https://files.slack.com/files-pri/a', true],
    ['http://127.0.0.1:1/download/a', true],
    ['http://files.slack.com/files-pri/a', false],
    ['https://docs.example.com/files.slack.com', false],
    ['https://notslack.com/a', false],
    ['', false],
  ])('whether %j may be sent the token: %s', (url, allowed) => {
    expect(mayHoldToken(url, 'http://127.0.0.1:1/api/')).toBe(allowed);
  });
});
