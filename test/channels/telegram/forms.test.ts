import { describe, expect, test } from 'vitest';
import { pingsOf } from '../../fakes/telegram/content.js';
import { eventually, page } from '../conformance/fixture.js';
import { at, connectTelegram, GROUP, USER } from './harness.js';

const PLACE = at(GROUP);
const FORM = { title: 'Revise the answer', label: 'What should change' };

async function pressed(reply) {
  const fixture = await connectTelegram();
  fixture.listener.reply = async ({ input }) => (input === undefined ? reply : { say: 'Sent back.' });
  const card = await fixture.send(PLACE, page('A held answer', [{ label: 'Revise', data: 'revise:1' }]));
  fixture.harness.press(PLACE, card, 'Revise');
  return fixture;
}

async function prompted(form = FORM) {
  const fixture = await pressed({ form });
  const prompt = await fixture.server.waitFor(() => fixture.server.botMessages(GROUP).find((each) => each.forcesReply));
  return { ...fixture, prompt };
}

describe('a form', () => {
  test('opens the reply box of the one who pressed, and pings nobody else, however long its text', async () => {
    const { server, prompt } = await prompted({ ...FORM, initial: 'Ask @someone 👍 '.repeat(1000) });
    const { params } = server.calls.findLast(({ method }) => method === 'sendMessage');
    expect(params.reply_markup).toEqual({ force_reply: true, selective: true });
    expect(pingsOf(prompt)).toEqual([`User${USER}`]);
  });

  test('is reported under the name of whoever replies, so that the listener can refuse them', async () => {
    const { listener, prompt, push } = await prompted();
    push({ userId: 555, replyTo: prompt.message_id, text: 'say five' });
    await eventually(() =>
      expect(listener.presses.at(-1)).toMatchObject({ user: { id: '555' }, data: 'revise:1', input: 'say five' }),
    );
  });

  test('counts as it was first sent, so an edit of it is neither a press nor a question', async () => {
    const { server, listener, prompt, push, write } = await prompted();
    const { message_id: messageId } = push({ replyTo: prompt.message_id, text: 'say five' });
    server.editMessage({ chatId: GROUP, messageId, text: 'say six' });
    await write({ text: 'last' });
    expect(listener.presses.map(({ input }) => input)).toEqual([undefined, 'say five']);
    expect(listener.offered.map(({ text }) => text)).toEqual(['last']);
  });

  test('is not made by an answer that repeats its words', async () => {
    const { listener, prompt, send, write } = await prompted();
    const copy = await send(PLACE, page(prompt.text));
    expect(await write({ replyTo: Number(copy), text: 'thanks' })).toMatchObject({ text: 'thanks', addressed: true });
    expect(listener.presses).toHaveLength(1);
  });

  test('counts only for the button that it was signed for', async () => {
    const { listener, prompt, write } = await prompted();
    prompt.text = prompt.text.replace('revise:1', 'revise:2');
    await write({ replyTo: prompt.message_id, text: 'say five' });
    expect(listener.presses).toHaveLength(1);
  });
});

describe('the reply to a press', () => {
  test("is cut to Telegram's 200 characters", async () => {
    const { server } = await pressed({ say: '👍'.repeat(150) });
    await eventually(() => expect(server.toasts).toEqual(['👍'.repeat(100)]));
  });

  test('may come too late without the press being reported twice', async () => {
    const { server, harness, listener, output, send, write } = await connectTelegram();
    server.inject({ method: 'answerCallbackQuery', status: 400, description: 'Bad Request: query is too old' });
    harness.press(PLACE, await send(PLACE, page('A card', [{ label: 'Approve', data: 'yes' }])), 'Approve');
    await eventually(() => expect(output.join()).toContain('got no feedback'));
    await write({ text: 'next' });
    expect(listener.presses).toHaveLength(1);
  });
});
