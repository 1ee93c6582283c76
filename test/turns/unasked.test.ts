import { expect } from 'vitest';
import { atRest, slash, stored, told } from '../gateway/people.js';
import { FINAL_FAIL, gate, promptOf, test, toolResults, verdict } from '../support/bot.js';
import { scripted, startHelpDesk } from '../support/help-desk.js';

const PRICED = { modelInfo: { 'anthropic/main': { price: { input: 1, output: 1 }, maxOutputTokens: 1000 } } };
const offered = (s) =>
  s
    .asked('main')
    .at(-1)
    .tools.map(({ name }) => name);

test('with respond: auto, a turn that has no answer leaves no trace', async ({ startBot }) => {
  const s = await startHelpDesk(startBot, 'slack', {
    binding: { respond: 'auto' },
    judge: () => FINAL_FAIL,
    config: { ...PRICED, limits: { messageCharacters: 100 }, budgets: [{ per: 'user', period: 'day', usd: 1 }] },
  });
  const obey = s.main;
  const outcomes = [];
  async function endsAs(outcome, text, main = obey, more = {}) {
    s.main = main;
    const { place } = s.post('asker', text, more);
    outcomes.push(outcome);
    expect(await s.outcomes(outcomes.length)).toEqual(outcomes);
    return place;
  }

  s.post('asker', '', { fields: { text: `<@${s.people.reviewer}> say: for you` } });
  s.post('asker', `say: ${'too long '.repeat(20)}`);
  await endsAs('silent', 'hush:', obey, { files: [{ name: 'a.bin', data: Buffer.from([0, 1, 2, 0]) }] });
  await endsAs('silent', 'nothing written', () => ({ text: '' }));
  expect((await s.sql('SELECT usd FROM turn')).map(({ usd }) => usd > 0)).toEqual([true, true]);
  await endsAs('stopped', 'the provider fails', () => ({ status: 400 }));
  const place = await endsAs('held', 'say: doubted');
  await s.card('Approve');
  // The asker's next message does not wait behind an answer that they know nothing of.
  await endsAs('silent', 'hush:', obey, { thread: place });
  s.press(await s.card('Reject'), 'Reject');
  await s.deskShows('Rejected');
  await s.until(async () => (await s.outcomes(5)).includes('rejected'));
  outcomes[3] = 'rejected';
  await endsAs('silent', 'hush:', (request) => ({ ...obey(request), usage: { input: 2_000_000, output: 1 } }));
  const calls = s.model.requests.length;
  const last = await endsAs('stopped', 'say: over budget');
  expect([s.traces(), s.model.requests.length]).toEqual([[], calls]);

  // An edit that mentions the bot asks after all.
  s.server.editMessage(last, `<@${s.server.bot.id}> say: over budget`);
  await s.sees(last, 'spending limit');
});

test('a mention that is edited in while the unasked turn runs gets one answer', async ({ startBot }) => {
  const s = await startHelpDesk(startBot, 'slack', { binding: { respond: 'auto' } });
  /** Gives all that the thread shows in the end, if the unasked turn's model replies with `text`. */
  async function shownAfter(text) {
    const slow = gate();
    const [calls, rows] = [s.asked('main').length, (await s.sql('SELECT FROM inbox')).length];
    s.main = (_, n) => slow.after({ text: n === calls + 1 ? text : 'to the mention' });
    const { id, place } = s.post('asker', 'Is there parking?');
    await s.until(() => s.asked('main').length > calls);
    s.server.editMessage(id, `<@${s.server.bot.id}> Is there parking?`);
    await stored(s, rows + 2);
    slow.open();
    await s.settled();
    await atRest(s);
    return s.texts(place).filter((each) => each.startsWith('to the'));
  }
  expect(await shownAfter('to the message')).toEqual(['to the message']);
  expect(await shownAfter('')).toEqual(['to the mention']);
});

test('unasked turns have a rate of their own, and small talk hides no work from /stop', async ({ startBot }) => {
  const slow = gate();
  const obey = scripted();
  const s = await startHelpDesk(startBot, 'discord', {
    binding: { respond: 'auto' },
    config: { limits: { unaskedPerMinute: 3, messagesPerMinute: 2 } },
    main: (request) => (promptOf(request).includes('slowly') ? slow.after({}) : obey(request)),
  });
  const place = s.ask('asker', 'slowly');
  await s.until(() => s.asked('main').length === 1);
  for (let n = 1; n <= 5; n++) {
    s.post('asker', 'hush:');
    await stored(s, n + 1);
  }
  slash(s, 'discord', 'stop');
  await s.sees(place, 'Stopped');
  expect((await s.outcomes(4)).sort()).toEqual(['silent', 'silent', 'silent', 'stopped']);

  // A model that calls it all the same is refused, so whoever addresses the bot hears from it.
  await s.sees(s.ask('asker', 'hush:'), 'didhush');
  expect(offered(s)).not.toContain('stay_silent');
  expect(s.server.messages().filter(({ text }) => text.includes('limit'))).toEqual([]);
});

test('with respond: all and delivery: approve, each message gets an answer that a person releases', async ({
  startBot,
}) => {
  const s = await startHelpDesk(startBot, 'slack', {
    binding: { respond: 'all', delivery: 'approve', feedback: true },
  });
  const { place } = s.post('asker', 'say: first');
  await s.sees(place, 'A person looks at each of my answers');
  expect(offered(s)).not.toContain('stay_silent');
  expect((await s.card('Approve')).text).toContain('The judge passed it.');

  s.main = () => ({ text: 'revised' });
  await s.fill('Revise', 'Shorter.');
  await s.deskShows('revised');
  await s.settled();
  expect(s.texts(place)).toHaveLength(1);
  s.press(await s.card('Approve'), 'Approve');
  expect((await s.message(place, 'revised')).buttons.map(({ label }) => label)).toEqual(['👍', '👎']);
  // It has no sources, so nothing can be kept, and what it sent starts no turn.
  expect([await s.outcomes(1), s.desk().flatMap(({ buttons }) => buttons)]).toEqual([['answered'], []]);
  slash(s, 'slack', 'why');
  await told(s, 'slack', 'a reviewer released it');
  await s.sees(s.post('asker', 'too long '.repeat(5000)).place, 'over my limit');
});

test('in shadow the chat sees nothing, and no effect runs', async ({ startBot }) => {
  const effects = [
    ['write_file', { path: 'a.txt', content: 'changed' }],
    ['save_memory', { text: 'a fact' }],
    ['create_schedule', { prompt: 'again', every: '2h' }],
    ['send_message', { chat: 'slack:C0ELSEWHERE', text: 'hello' }],
    ['send_file', { path: 'a.txt' }],
    ['delegate_task', { tasks: ['say: hello'] }],
    ['ask_human', { summary: 'help' }],
  ];
  const tools = { allow: effects.slice(1).map(([name]) => name), ask: ['write_file'] };
  const s = await startHelpDesk(startBot, 'slack', {
    binding: { delivery: 'shadow', users: '*', feedback: true, onFail: 'decline' },
    main: scripted({ act: [...effects, ['read_file', { path: 'a.txt' }]] }),
    files: { 'work/a.txt': 'untouched' },
    config: ({ binding }) => ({
      agents: { default: { workspace: './work', tools, sendTo: ['slack:C0ELSEWHERE'] } },
      schedules: { digest: { chat: binding.chat, every: '2h', prompt: 'say: scheduled' } },
    }),
  });
  const place = s.ask('asker', 'act:');
  expect((await s.card('Right')).text).toMatch(/The judge passed it.*didact/s);
  expect(toolResults(s.asked('main').at(-1)).map(({ text }) => /This is a trial|untouched/.exec(text)?.[0])).toEqual([
    ...effects.map(() => 'This is a trial'),
    'untouched',
  ]);
  expect([await s.read('work/a.txt'), await s.sql('SELECT FROM receipt')]).toEqual(['untouched', []]);

  s.judge = () => FINAL_FAIL;
  s.ask('asker', 'say: doubted', place);
  expect((await s.deskShows('doubted')).text).toContain('The judge failed it.');
  s.press(await s.card('Right'), 'Right');
  await s.deskShows('Labelled right');
  for (const command of ['!help', '!human please', '!why', '!stop', '!new', '!console'])
    s.post('asker', command, { thread: place });
  await stored(s, 7);

  s.judge = () => verdict();
  await s.sql('UPDATE schedule SET next_at = now()');
  await s.deskShows('scheduled');
  expect(await s.outcomes(3)).toEqual(['shadowed', 'shadowed', 'shadowed']);
  await s.sql(`UPDATE schedule SET next_at = now(), failures = 3, source = 'chat'`);
  await s.until(() => s.bot.log().includes('is paused'));
  await s.settled();
  expect(s.traces()).toEqual([]);
});

test("one person's unasked answers are each judged again, and a call that needs approval shows nothing", async ({
  startBot,
}) => {
  const s = await startHelpDesk(startBot, 'telegram', {
    binding: { respond: 'auto' },
    main: scripted({ act: [['save_memory', { text: 'a fact' }]] }),
    judge: () => ({ text: 'no verdict' }),
    config: { agents: { default: { tools: { ask: ['save_memory'] } } } },
  });
  s.post('asker', 'say: first');
  await s.outcomes(1);
  s.post('asker', 'say: second');
  expect(await s.outcomes(2)).toEqual(['held', 'held']);
  const { place } = s.post('asker', 'act:');
  const card = await s.card('Allow');
  expect((await s.cli('review', 'rejudge', 'all')).code).toBe(0);
  await s.settled();
  expect(s.traces()).toEqual([]);

  s.judge = () => verdict();
  s.press(card, 'Allow');
  await s.sees(place, 'didact');
  await s.sees(place, 'first');
  await s.sees(place, 'second');
});
