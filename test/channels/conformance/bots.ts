import { describe, expect, test } from 'vitest';
import type { StartHarness } from '../conformance.js';
import { connect, page } from './fixture.js';

export function describeBots(start: StartHarness) {
  /** A running channel for which the other bot is listed, and the bot itself too. */
  async function listing() {
    const fixture = await connect(start);
    const { own, other } = fixture.harness.bots;
    fixture.listener.bots = [...own, other];
    return fixture;
  }

  describe('listed bots', () => {
    test("a post comes as the bot's, with its address and its file", async () => {
      const { harness, channel, stored } = await listing();
      const file = { name: 'graph.txt', data: Buffer.from('up and up') };
      const said = await harness.say({ text: 'disk full', in: 'chat', bot: true, file });
      const post = await stored(said);
      expect(post).toMatchObject({ fromBot: 'post', place: 'chat', text: 'disk full', address: said.address });
      expect(post.author).toEqual({ id: harness.bots.other, name: expect.stringMatching(/other/i) });
      const data = await channel.download(post.files[0], 100, new AbortController().signal);
      expect(Buffer.from(data)).toEqual(file.data);
    });

    test("the bot's own messages and a listed bot's edits are not reported, and a person is no bot", async () => {
      const { harness, listener, hear, stored, send } = await listing();
      const alert = await harness.say({ text: 'firing', in: 'chat', bot: true, mention: true });
      await stored(alert);
      await send(alert.address, page('an answer'));
      await harness.editMessage(alert, 'resolved');
      const last = await hear({ text: 'last', in: 'chat' });
      expect([...new Set(listener.offered.map(({ id }) => id))]).toEqual([alert.id, last.id]);
      expect(listener.offered.filter(({ text }) => text.includes('resolved'))).toEqual([]);
      expect(last.fromBot).toBeUndefined();
    });

    test('a reply is marked, and belongs to the conversation of what it replies to', async (context) => {
      const { harness, hear } = await listing();
      context.skip(!harness.can.replies, 'The platform has no replies.');
      const { id, address } = await hear({ text: 'firing', in: 'chat', bot: true });
      const reply = await hear({ text: 'resolved', in: 'chat', bot: true, replyTo: id });
      expect(reply).toMatchObject({ fromBot: 'reply', address });
    });

    test('a post that came while the bot was down is found', async () => {
      const { harness, listener, hear, stored, restart } = await listing();
      const { platform, chat } = (await hear({ text: 'hello', in: 'chat' })).address;
      listener.missed = { since: new Date(Date.now() - 60_000), places: [{ platform, chat }] };
      const missed = [];
      await restart(async () => void missed.push(await harness.say({ text: 'disk full', in: 'chat', bot: true })));
      expect(await stored(missed[0])).toMatchObject({ fromBot: 'post', text: 'disk full' });
    });
  });
}
