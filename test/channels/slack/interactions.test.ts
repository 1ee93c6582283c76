import { describe, expect, test, vi } from 'vitest';
import { parseCommand } from '../../../libs/channels/slack/commands.js';
import { eventually, page } from '../conformance/fixture.js';
import { connectSlack } from './harness.js';

async function connect(timing?) {
  const fixture = await connectSlack({ timing });
  const { slack } = fixture;
  return {
    ...fixture,
    agate: (text, place?) => slack.command({ name: 'agate', text, ...place }),
    /** Waits until the only message besides `others` is one that just the user sees. */
    whispered: (text, others = 0) =>
      eventually(() =>
        expect(slack.messages().slice(others)).toMatchObject([
          { text: expect.stringContaining(text), visibleTo: slack.users[0], pings: [] },
        ]),
      ),
  };
}

describe('/agate', () => {
  test.each([
    ['', { name: 'help' }],
    ['ask', { name: 'help' }],
    [' STOP ', { name: 'stop' }],
    ['why is the build red', { question: 'why is the build red' }],
    ['Ask stop', { question: 'stop' }],
    ['Human Is the VPN\ndown?', { question: '!human Is the VPN\ndown?' }],
    ['ask human rights', { question: 'human rights' }],
    ['Disconnect GitHub', { name: 'disconnect', rest: 'GitHub' }],
    ['memory delete', { name: 'memory', rest: 'delete' }],
    ['memory leak in the build', { question: 'memory leak in the build' }],
    ['constructor', { question: 'constructor' }],
  ])('%j means %j', (text, meaning) => {
    expect(parseCommand(text)).toEqual(meaning);
  });

  test('a command is answered to its sender alone, as plain text', async () => {
    const { listener, agate, whispered } = await connect();
    listener.command = vi.fn(async () => 'Idle <!channel> & well');
    const { channel: chat } = agate('status', { dm: true });
    await whispered('Idle <!channel> & well');
    expect(listener.command.mock.calls).toMatchObject([[{ name: 'status', place: 'dm', address: { chat } }]]);
  });

  test("a command's words are reported as they were typed", async () => {
    const { listener, agate, whispered } = await connect();
    listener.command = vi.fn(async () => 'Done.');
    agate('memory search R&D <@U0000000002>');
    await whispered('Done.');
    expect(listener.command.mock.calls).toMatchObject([[{ name: 'memory', rest: 'search R&D @bob' }]]);
  });

  test('a slow command is acknowledged first and answered afterwards', async () => {
    const { slack, listener, agate, whispered } = await connect({ ackMs: 10 });
    listener.command = () => slack.waitFor(() => envelope.ackedAt).then(() => 'At last.');
    const envelope = agate('why');
    await whispered('At last.');
  });

  test('a failed command says so without the error', async () => {
    const { slack, listener, agate, whispered } = await connect();
    listener.command = () => Promise.reject(new Error('rawerror7'));
    agate('stop');
    await whispered('try again');
    expect(slack.messages()[0].text).not.toContain('rawerror7');
  });

  test('a question is posted, pinging nobody, and its thread is the conversation', async () => {
    const { slack, listener, agate, allAcked } = await connect();
    agate('is <!channel> or <@U0000000002> > me');
    await eventually(() => expect(listener.stored).toHaveLength(1));
    await allAcked();
    const [echo] = slack.messages();
    const text = 'is @channel or @bob > me';
    expect(echo).toMatchObject({ text: `alice asked: ${text}`, pings: [], visibleTo: undefined });
    expect(listener.offered).toMatchObject([
      { id: echo.id, text, addressed: true, author: { id: slack.users[0] }, address: { thread: echo.id } },
    ]);
  });

  test("a stranger's question is not posted, and they learn their id", async () => {
    const { slack, listener, agate, whispered } = await connect();
    listener.hears = async () => 'no';
    agate('let me in');
    await whispered(slack.users[0]);
    expect(listener.offered).toEqual([]);
  });

  test('a question in a channel that the bot is not in names the fix', async () => {
    const { slack, agate, whispered } = await connect();
    slack.inject({ method: 'chat.postMessage', error: 'not_in_channel' });
    agate('what is a quince');
    await whispered('/invite');
  });

  test('a question that could not be stored is taken down and given back', async () => {
    const { listener, agate, whispered } = await connect();
    listener.store = () => Promise.reject(new Error('The database is down.'));
    agate('what is a quince');
    await whispered('You asked: what is a quince');
  });
});

describe('forms', () => {
  async function withCard(form) {
    const fixture = await connect();
    const { slack, listener } = fixture;
    const place = { platform: 'slack', chat: slack.channels[1] };
    const message = await fixture.send(place, page('A held answer', [{ label: 'Revise', data: 'revise:1' }]));
    listener.reply = async () => ({ form: { title: 'Revise', label: 'What should change', ...form } });
    const press = () => slack.press({ message, label: 'Revise' });
    const open = () => press() && slack.waitFor(() => slack.modal());
    return { ...fixture, place, press, open };
  }

  test('a long title is cut, and a text too long for the form is left out with a word on why', async () => {
    const { open } = await withCard({ title: 't'.repeat(40), initial: 'x'.repeat(3001) });
    const { title, text, inputs } = await open();
    expect([title, inputs[0].raw.initial_value]).toEqual(['t'.repeat(24), undefined]);
    expect(text).toContain('over 3000 characters');
  });

  test('a submission that could not be stored keeps the form open for another try', async () => {
    const { slack, listener, place, open, whispered } = await withCard({});
    await open();
    listener.reply = () => Promise.reject(new Error('The database is down.'));
    const envelope = slack.submitModal({ text: 'shorter' });
    await slack.waitFor(() => envelope.ackedAt);
    listener.reply = async () => ({ say: 'Sent back.' });
    slack.submitModal({ text: 'shorter' });
    await whispered('Sent back.', 1);
    expect(listener.presses.at(-1)).toMatchObject({ data: 'revise:1', input: 'shorter' });
    expect([listener.presses.at(-1).address, slack.modal()]).toEqual([place, undefined]);
  });

  test('an expired trigger asks for another press', async () => {
    const { slack, press, whispered } = await withCard({});
    slack.inject({ method: 'views.open', error: 'expired_trigger_id' });
    press();
    await whispered('press the button again', 1);
  });
});
