import { describe, expect, test } from 'vitest';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { paginate } from '../../../libs/channels/paginate.js';
import { newId } from '../../../libs/core/ids.js';
import type { StartHarness } from '../conformance.js';
import { connect, eventually, page } from './fixture.js';

export function describeSending(start: StartHarness) {
  describe('sending', () => {
    test('each answer goes to its own address, whoever wrote last', async () => {
      const { harness, asked, send } = await connect(start);
      const places = [await asked('dm'), await asked('chat'), await asked(await harness.openThread())];
      const ids = [];
      for (const [index, place] of places.entries()) ids.push(await send(place, page(`answer ${index}`)));
      expect(places.map((place) => harness.shown(place))).toMatchObject(
        ids.map((id, index) => [{ id, text: `answer ${index}` }]),
      );
    });

    const numbered = (count, write) => Array.from({ length: count }, (_, index) => write(`step${index}x`));
    test.each([
      [
        'code block',
        `\`\`\`js\n${numbered(290, (step) => `if (a < b && c > d) ${step}(); // --------`).join('\n')}\n\`\`\``,
      ],
      ['code block with a long first line', `\`\`\`\n${numbered(1500, (step) => step).join(',')}\n\`\`\``],
      ['pair of paragraphs', numbered(2, (step) => `${step} ${'word '.repeat(1400)}`).join('\n\n')],
      ['list of links', numbered(300, (step) => `- **${step}** [the page](https://example.com/a_b) 👩‍👩‍👧`).join('\n')],
      ['table', `| Step | 名前 |\n|---|---|\n${numbered(300, (step) => `| ${step} | 日本語 |`).join('\n')}`],
    ])('a long %s arrives whole and in order', async (_, markdown) => {
      const { channel, asked, send, texts } = await connect(start);
      const place = await asked();
      for (const doc of paginate(channel.platform, parseMarkdown(markdown)))
        await send(place, { kind: 'message', doc });
      // A line with no space in it may be cut anywhere, and a fence then closes and opens again.
      const steps = (text) => text.replace(/[`\n]/g, '').match(/step\d+x/g);
      expect(steps(texts(place).join(''))).toEqual(steps(markdown));
    });

    test('a link stays whole and is not unfurled', async () => {
      const { harness, asked, send } = await connect(start);
      const place = await asked();
      await send(place, page('See https://example.com/a_b_c now'));
      expect(harness.shown(place)).toMatchObject([
        { text: expect.stringContaining('https://example.com/a_b_c'), unfurls: false },
      ]);
    });

    test.each([undefined, 'bad_markup'] as const)('text pings nobody (fault: %s)', async (fault) => {
      const { harness, channel, asked, send } = await connect(start);
      const place = await asked();
      const { user } = harness;
      const part = page(`**Type** @everyone, @here, @someone, <!channel>, <@${user}> or [me](tg://user?id=${user}).`);
      const quiet = [{ text: expect.stringContaining('everyone'), pings: [], unfurls: false }];
      if (fault) await harness.failNextSend(fault);
      const id = await send(place, part);
      expect(harness.shown(place)).toMatchObject(quiet);
      await channel.edit(place, id, page('Or @everyone, @someone and <!here> at help@example.org'));
      expect(harness.shown(place)).toMatchObject(quiet);
      expect(harness.shown(place)[0].text).toContain('help@example.org');
    });

    test('refused markup is sent as plain text, with its links and buttons', async () => {
      const { harness, asked, send } = await connect(start);
      const place = await asked();
      await harness.failNextSend('bad_markup');
      await send(place, page('**Read** [the page](https://example.com/a_b)', [{ label: 'Approve', data: 'yes' }]));
      expect(harness.shown(place)).toMatchObject([
        { text: expect.stringMatching(/Read.*the page.*https:\/\/example\.com\/a_b/), buttons: ['Approve'] },
      ]);
    });

    test('an edit replaces text and buttons, and can be repeated', async () => {
      const { harness, channel, asked, send } = await connect(start);
      const place = await asked();
      const id = await send(place, page('waiting', [{ label: 'Approve', data: 'yes' }]));
      await channel.edit(place, id, page('decided'));
      await channel.edit(place, id, page('decided'));
      expect(harness.shown(place)).toMatchObject([{ id, text: 'decided', buttons: [] }]);
    });

    test('a removal can be repeated, and an edit after it fails for good', async () => {
      const { channel, asked, send, texts, errorOf } = await connect(start);
      const place = await asked();
      const id = await send(place, page('working'));
      await send(place, page('the answer'));
      await channel.remove(place, id);
      await channel.remove(place, id);
      expect((await errorOf(channel.edit(place, id, page('**late**')))).failure).toEqual({ kind: 'permanent' });
      expect(texts(place)).toEqual(['the answer']);
    });

    test('a file is uploaded byte for byte', async () => {
      const { harness, asked, send } = await connect(start);
      const place = await asked(await harness.openThread());
      const data = Uint8Array.from({ length: 1024 }, (_, index) => index % 256);
      await send(place, { kind: 'file', name: 'report.bin', data });
      const files = harness.shown(place).flatMap((message) => message.files);
      expect(files.map((file) => [file.name, [...file.data]])).toEqual([['report.bin', [...data]]]);
    });

    test('being busy shows, can be repeated and ended, and leaves no message', async () => {
      const { harness, channel, hear, texts } = await connect(start);
      const message = await hear({ text: 'hello', in: await harness.openThread(), mention: true });
      const show = (busy) => channel.showBusy(message.address, message.id, busy);
      expect(harness.isBusy(message)).toBe(false);
      await show(true);
      await show(true);
      expect(harness.isBusy(message)).toBe(true);
      await show(false);
      await show(false);
      expect(texts(message.address)).toEqual([]);
    });
  });

  describe('a failing send', () => {
    test('reports a rate limit with its wait, and holds up no other chat', async () => {
      const { harness, asked, send, texts, errorOf } = await connect(start);
      const [limited, other] = [await asked('chat'), await asked('dm')];
      await harness.failNextSend('rate_limit');
      const { failure } = await errorOf(send(limited, page('answer')));
      expect(failure.kind).toBe('retry');
      expect(failure.afterMs).toBeGreaterThanOrEqual(30_000);
      expect(failure.afterMs).toBeLessThan(32_000);
      await send(other, page('meanwhile'));
      expect([texts(limited), texts(other)]).toEqual([[], ['meanwhile']]);
    });

    test.each(['lost_request', 'lost_response', 'server_error', 'silence'] as const)(
      'is unknown after %s, and is settled by the next attempt, across a restart',
      async (fault) => {
        const fixture = await connect(start);
        const { harness, send, texts } = fixture;
        const place = await fixture.asked();
        // An earlier answer with the same words must not be mistaken for this one.
        await send(place, page('answer'));
        const attempt = { id: newId() };
        const uncertainSince = new Date();
        await harness.failNextSend(fault);
        expect((await fixture.errorOf(send(place, page('answer'), attempt))).failure).toEqual({ kind: 'unknown' });
        const before = fault === 'lost_response' ? ['answer', 'answer'] : ['answer'];
        expect(texts(place)).toEqual(before);

        await fixture.restart();
        const id = await send(place, page('answer'), { ...attempt, uncertainSince });
        const marked = expect.stringMatching(/^.+\n+answer$/);
        expect(texts(place)).toEqual(harness.can.exactlyOnce ? ['answer', 'answer'] : [...before, marked]);
        expect(harness.shown(place).at(-1).id).toBe(id);
      },
    );

    test('is permanent where the bot may not post, and the next one works', async () => {
      const { harness, asked, send, texts, errorOf } = await connect(start);
      const place = await asked();
      await harness.failNextSend('forbidden');
      expect((await errorOf(send(place, page('**first**')))).failure).toEqual({ kind: 'permanent' });
      await send(place, page('second'));
      expect(texts(place)).toEqual(['second']);
    });

    test('is to be retried when the connection is refused', async () => {
      const { harness, asked, send, errorOf } = await connect(start);
      const place = await asked('dm');
      await harness.close();
      // The first attempts may still meet a kept-alive connection as it dies, and those are unknown.
      await eventually(async () => expect((await errorOf(send(place, page('answer')))).failure.kind).toBe('retry'));
    });

    test('is to be retried when the token is refused, so that the answer outlives the fault', async () => {
      const { harness, channel, asked, send, errorOf } = await connect(start);
      const place = await asked('dm');
      await harness.revokeToken();
      for (const _ of ['first', 'second']) {
        const error = await errorOf(send(place, page('answer')));
        expect(error.failure.kind).toBe('retry');
        expect(error.message).toContain(`${channel.platform.toUpperCase()}_BOT_TOKEN`);
      }
    });
  });
}
