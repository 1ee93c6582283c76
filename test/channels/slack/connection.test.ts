import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { SCOPES } from '../../../libs/channels/slack/identity.js';
import { slackManifest } from '../../../libs/channels/slack/manifest.js';
import { APP_TOKEN } from '../../fakes/slack/server.js';
import { MANIFEST } from '../../fakes/slack/workspace.js';
import { eventually } from '../conformance/fixture.js';
import { connectSlack, FOREVER, prepareSlack } from './harness.js';

describe('setting up', () => {
  test('the manifest asks for the scopes that are checked at start', () => {
    expect(MANIFEST.oauth_config.scopes.bot).toEqual(SCOPES);
  });

  test('the manifest for guests declares no agent, and an app made from it lacks nothing', async () => {
    const manifest = slackManifest({ forGuests: true });
    expect(manifest).not.toMatch(/agent_view|assistant:write|agent_session_stopped/);
    const heading = '# The manifest for a workspace whose guests use the bot. docs/slack.md says how it differs.\n';
    await expect(heading + manifest).toMatchFileSnapshot('../../../docs/slack-manifest-guests.yaml');

    const fixture = await prepareSlack();
    fixture.slack.scopes.delete('assistant:write');
    fixture.run();
    await fixture.reaches('up');
    expect(fixture.logged()).not.toContain('lacks');
  });

  test.each([
    ['botToken', 'SLACK_BOT_TOKEN'],
    ['appToken', 'SLACK_APP_TOKEN'],
  ])('a wrong %s names %s', async (token, variable) => {
    const fixture = await prepareSlack({ tokens: { [token]: 'mistyped-token' } });
    fixture.run();
    expect((await fixture.reaches('down')).problem).toContain(variable);
  });

  test('an app-level token without its scope names it', async () => {
    const fixture = await prepareSlack();
    fixture.slack.inject({ method: 'apps.connections.open', error: 'missing_scope', times: FOREVER });
    fixture.run();
    expect((await fixture.reaches('down')).problem).toMatch(/SLACK_APP_TOKEN.*connections:write/);
  });

  test('a missing scope is named at start, and the bot runs', async () => {
    const fixture = await prepareSlack();
    fixture.slack.scopes.delete('im:history');
    fixture.run();
    await fixture.reaches('up');
    expect(fixture.logged()).toMatch(/lacks im:history\..*reinstall/);
  });
});

describe('the socket', () => {
  test("is replaced at Slack's request, which is no failure and loses nothing", async () => {
    const { slack, hear, logged } = await connectSlack();
    slack.refreshSocket();
    await hear({ text: 'meanwhile', in: 'dm' });
    expect(logged()).not.toContain('Connection lost');
  });

  test('names the setting when Socket Mode is turned off', async () => {
    const { slack, logged } = await connectSlack();
    slack.refreshSocket('link_disabled');
    await eventually(() => expect(logged()).toContain('Socket Mode is on'));
  });
});

describe('after downtime longer than Slack retries for', () => {
  /** A bot that is down, in a workspace with two earlier threads. */
  async function down(olderRoots = 0, timing = {}) {
    const fixture = await prepareSlack({ timing });
    const { slack, listener } = fixture;
    const [general, random] = slack.channels.map((chat) => ({ platform: 'slack', chat }));
    for (let n = 0; n < olderRoots; n++) slack.say({ text: 'older' });
    const [quiet, lively] = [slack.say({ text: 'quiet topic' }), slack.say({ text: 'lively topic' })];
    const since = new Date(Date.now() + 1);
    await eventually(() => expect(Date.now()).toBeGreaterThan(since.getTime()));
    function start(...places) {
      slack.expireEvents();
      listener.missed = { since, places };
      fixture.run();
    }
    const storedTexts = () => listener.stored.map(({ text }) => text);
    return { ...fixture, general, random, quiet, lively, start, storedTexts };
  }

  test('a live message waits for the missed ones, however slowly they are stored', async () => {
    const { slack, listener, general, lively, start, hear, stored, storedTexts } = await down(0, { holdMs: 0 });
    for (const text of ['first', 'second']) slack.say({ text, thread: lively.id });
    const database = new EventTarget();
    listener.store = ({ text }) => text === 'first' && once(database, 'free');
    start(general);
    await eventually(() => expect(listener.offered).toHaveLength(1));

    const live = slack.say({ text: 'third', thread: lively.id });
    for (const text of ['elsewhere', 'elsewhere']) await hear({ text, in: 'chat' });
    database.dispatchEvent(new Event('free'));
    await stored({ id: live.id, address: general });
    expect(storedTexts().slice(2)).toEqual(['first', 'second', 'third']);
  });

  test('new messages and replies are read from history, and a quiet thread costs no call', async () => {
    const { slack, listener, general, quiet, lively, start, reaches } = await down();
    slack.say({ text: 'late reply', thread: lively.id });
    const root = slack.say({ text: 'new topic', mention: true });
    slack.say({ text: 'also shown', thread: root.id, fields: { subtype: 'thread_broadcast' } });
    slack.say({ text: 'beep', bot: true });
    slack.say({ text: 'not bound', channel: slack.channels[1] });
    start(general, { ...general, thread: quiet.id });
    await reaches('up');
    const inThread = (id) => listener.offered.filter(({ address }) => address.thread === id);
    expect(inThread(lively.id)).toMatchObject([{ text: 'late reply', place: 'thread' }]);
    expect(inThread(root.id)).toMatchObject([
      { text: 'new topic', place: 'chat', addressed: true },
      { text: 'also shown', place: 'thread' },
    ]);
    expect(listener.offered).toHaveLength(3);
    expect(slack.calls.map(({ params }) => params.ts)).not.toContain(quiet.id);
  });

  test("a busy channel's missed messages are reached, however many came before", async () => {
    const { slack, general, lively, start, reaches, storedTexts } = await down(1300);
    slack.say({ text: 'late reply', thread: lively.id });
    slack.say({ text: 'missed', mention: true });
    start(general);
    await reaches('up');
    expect(storedTexts().sort()).toEqual(['late reply', 'missed']);
  });

  test('a mention that was edited into an older message is found', async () => {
    const { slack, listener, general, quiet, lively, start, reaches } = await down();
    slack.editMessage(quiet.id, `<@${slack.bot.id}> any idea`);
    slack.editMessage(lively.id, 'reworded');
    start(general);
    await reaches('up');
    expect(listener.offered).toMatchObject([{ id: quiet.id, text: 'any idea', edited: true }]);
  });

  test('more than a page of a DM is stored oldest first', async () => {
    const { slack, start, reaches, storedTexts } = await down();
    const texts = Array.from({ length: 450 }, (_, index) => `message ${index}`);
    const [{ channel }] = texts.map((text) => slack.say({ text, dm: true }));
    start({ platform: 'slack', chat: channel });
    await reaches('up');
    expect(storedTexts()).toEqual(texts);
  });

  test('a rate limit is waited out, and a live message follows what its conversation missed', async () => {
    const { slack, channel, start, reaches, logged, storedTexts } = await down();
    const missed = slack.say({ text: 'missed', dm: true });
    slack.inject({ method: 'conversations.history', status: 429, retryAfter: 1 });
    start({ platform: 'slack', chat: missed.channel });
    await eventually(() => expect(logged()).toContain('Catching up has to wait'));
    expect(channel.health().state).toBe('connecting');
    slack.say({ text: 'live', dm: true });
    await reaches('up');
    await eventually(() => expect(storedTexts()).toEqual(['missed', 'live']));
  });

  test('beside a dead socket that gets every other event, a conversation is still stored in order', async () => {
    const { slack, general, lively, start, reaches, storedTexts } = await down();
    const request = { method: 'POST', headers: { authorization: `Bearer ${APP_TOKEN}` } };
    const { url } = await (await fetch(`${slack.url}/api/apps.connections.open`, request)).json();
    await once(new WebSocket(url), 'open');
    start(general);
    await reaches('up');
    const texts = ['one', 'two', 'three', 'four'];
    for (const text of texts) slack.say({ text, thread: lively.id });
    await eventually(() => expect(storedTexts()).toHaveLength(4));
    expect(storedTexts()).toEqual(texts);
  });

  test('a chat that cannot be read names the fix, and the others are caught up', async () => {
    const { slack, general, random, start, reaches, logged, storedTexts } = await down();
    slack.say({ text: 'missed', channel: random.chat });
    slack.inject({ method: 'conversations.history', error: 'not_in_channel', when: (p) => p.channel === general.chat });
    start(general, random);
    await reaches('up');
    expect(storedTexts()).toEqual(['missed']);
    expect(logged()).toContain('/invite');
  });

  test('a missed message whose storing fails is read again', async () => {
    const { slack, listener, general, lively, start, reaches, storedTexts } = await down();
    for (const text of ['one', 'two']) slack.say({ text, thread: lively.id });
    listener.store = async () => {
      if (listener.offered.length === 1) throw new Error('The database is down.');
    };
    start(general);
    await reaches('up');
    expect(storedTexts()).toEqual(['one', 'two']);
  });
});
