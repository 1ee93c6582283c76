import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { plainDoc } from '../../../libs/channels/markdown/build.js';
import { sectionTexts } from '../../../libs/channels/slack/content.js';
import { escapeText } from '../../../libs/channels/slack/render.js';
import { newId } from '../../../libs/core/ids.js';
import { page } from '../conformance/fixture.js';
import { connectSlack, FOREVER } from './harness.js';

const FILE = { kind: 'file', name: 'report.txt', data: Buffer.from('figures') };
const uncertain = () => ({ id: newId(), uncertainSince: new Date() });

async function inThread() {
  const fixture = await connectSlack();
  const { id, address: place } = await fixture.hear({ text: 'hello', in: 'chat', mention: true });
  return { ...fixture, place, question: id, showBusy: (busy) => fixture.channel.showBusy(place, id, busy) };
}

describe('a send whose response was lost', () => {
  test('is found behind pages of later replies', async () => {
    const { slack, place, send, texts, errorOf } = await inThread();
    const attempt = uncertain();
    for (let index = 0; index < 210; index++) slack.say({ text: 'chatter', thread: place.thread, bot: true });
    slack.inject({ method: 'chat.postMessage', drop: 'after' });
    await errorOf(send(place, page('answer'), { id: attempt.id }));
    await send(place, page('answer'), attempt);
    expect(texts(place)).toEqual(['answer']);
  });

  test('is found when it is a file, which can then be removed', async () => {
    const { slack, harness, channel, place, send, errorOf } = await inThread();
    const attempt = uncertain();
    slack.inject({ method: 'files.completeUploadExternal', drop: 'after' });
    expect((await errorOf(send(place, FILE, { id: attempt.id }))).failure).toEqual({ kind: 'unknown' });
    const id = await send(place, FILE, attempt);
    expect(harness.shown(place)).toHaveLength(1);
    await channel.remove(place, id);
    expect(harness.shown(place)).toEqual([]);
  });

  test('is not sent again while the search fails', async () => {
    const { slack, place, send, texts, errorOf } = await inThread();
    slack.inject({ method: 'conversations.replies', status: 500 });
    expect((await errorOf(send(place, page('answer'), uncertain()))).failure).toEqual({ kind: 'retry' });
    expect(texts(place)).toEqual([]);
  });

  test('is marked as a possible repeat where history may not be read', async () => {
    const { slack, place, send, texts, logged } = await inThread();
    slack.scopes.delete('channels:history');
    await send(place, page('answer'), uncertain());
    expect(texts(place)).toEqual([expect.stringMatching(/may be a repeat.*answer/s)]);
    expect(logged()).toContain('channels:history');
  });
});

describe('a failing send', () => {
  test.each([
    ['chat:write', page('answer')],
    ['files:write', FILE],
  ])('names the missing scope %s', async (scope, part) => {
    const { slack, place, send, errorOf } = await inThread();
    slack.scopes.delete(scope);
    const error = await errorOf(send(place, part));
    expect(error).toMatchObject({ failure: { kind: 'permanent' }, message: expect.stringContaining(scope) });
  });

  test('to a deleted thread leaves nothing in the channel', async () => {
    const { slack, place, question, send, errorOf } = await inThread();
    slack.deleteMessage(question);
    expect((await errorOf(send(place, page('answer')))).failure).toEqual({ kind: 'permanent', threadGone: true });
    expect(slack.messages()).toEqual([]);
  });

  test("of a file's bytes is never in doubt, since nothing shows until it is shared", async () => {
    const { slack, place, send, errorOf } = await inThread();
    slack.inject({ method: 'upload', drop: 'after' });
    expect((await errorOf(send(place, FILE))).failure).toEqual({ kind: 'retry' });
  });

  test('of markup falls back to sections that each fit, beside the buttons', async () => {
    const { slack, harness, place, send } = await inThread();
    slack.inject({ method: 'chat.postMessage', error: 'invalid_blocks' });
    await send(place, page('a&b '.repeat(1200), [{ label: 'Approve', data: 'yes' }]));
    const [{ text, buttons }] = harness.shown(place);
    expect([text.replace(/\s/g, ''), buttons]).toEqual(['a&b'.repeat(1200), ['Approve']]);
  });

  test('sections lose nothing and cut no entity or character', () => {
    const runs = fc.array(fc.tuple(fc.constantFrom('a', '&', '<', '\n', '😀'), fc.nat(2000)), { maxLength: 8 });
    const holds = fc.property(runs, (pieces) => {
      const escaped = escapeText(pieces.map(([unit, count]) => unit.repeat(count)).join(''));
      const texts = sectionTexts(escaped);
      expect(texts.join('')).toBe(escaped);
      expect(texts.filter((text) => text.length > 3000 || !text.isWellFormed() || /&\w*$/.test(text))).toEqual([]);
    });
    fc.assert(holds, { seed: 1 });
  });
});

describe('being busy', () => {
  test('is a status in a thread, set once however often it is shown', async () => {
    const { slack, place, showBusy, callsOf } = await inThread();
    await showBusy(true);
    expect(await callsOf(() => showBusy(true))).toEqual([]);
    expect(slack.status(place.thread)).toBe('processing');
    await showBusy(false);
    expect(slack.status(place.thread)).toBe('active');
  });

  test('is a reaction where Slack refuses the status', async () => {
    const { slack, question, showBusy } = await inThread();
    slack.scopes.delete('assistant:write');
    await showBusy(true);
    expect(slack.reactions(question)).toEqual(['eyes']);
    await showBusy(false);
    expect(slack.reactions(question)).toEqual([]);
  });

  test.each(['dm', 'chat'])('is ended by the process after the one that began it (%s)', async (where) => {
    const fixture = await connectSlack();
    const message = await fixture.hear({ text: 'hello', in: where });
    await fixture.channel.showBusy(message.address, message.id, true);
    expect(fixture.harness.isBusy(message)).toBe(true);
    await fixture.restart();
    await fixture.channel.showBusy(message.address, message.id, false);
    expect(fixture.harness.isBusy(message)).toBe(false);
  });

  test('ends a status whose response was lost, though a reaction took its place', async () => {
    const { slack, place, showBusy, errorOf } = await inThread();
    slack.inject({ method: 'agents.sessions.setStatus', drop: 'after' });
    await errorOf(showBusy(true));
    slack.inject({ method: 'agents.sessions.setStatus', error: 'feature_disabled' });
    await showBusy(true);
    await showBusy(false);
    expect(slack.status(place.thread)).toBe('active');
  });

  test('makes no call during a rate limit', async () => {
    const { slack, showBusy, callsOf, errorOf } = await inThread();
    slack.inject({ method: 'agents.sessions.setStatus', status: 429, retryAfter: 30, times: FOREVER });
    await errorOf(showBusy(true));
    expect(await callsOf(() => showBusy(true))).toEqual([]);
  });
});

test('a gateway that loses its lease while it looks for an earlier attempt posts nothing', async () => {
  const { slack, channel } = await connectSlack();
  const { channel: chat, thread } = slack.say({ text: 'a topic' });
  function assertLive() {
    if (slack.calls.some(({ method }) => method === 'conversations.replies')) throw new Error('The lease ran out');
  }
  const attempt = { id: 'a'.repeat(24), uncertainSince: new Date(), assertLive };
  await expect(
    channel.send({ platform: 'slack', chat, thread }, { kind: 'message', doc: plainDoc('late') }, attempt),
  ).rejects.toThrow();
  expect(slack.calls.map(({ method }) => method)).not.toContain('chat.postMessage');
});
