import { describe, expect } from 'vitest';
import { commandIn } from '../../libs/admission/commands.js';
import { lastPrompt, never, slash, told } from '../gateway/people.js';
import { callsOnce, FINAL_FAIL, numbered, PLATFORMS, promptOf, test, verdict } from '../support/bot.js';

describe.each(PLATFORMS)('%s', (platform) => {
  test('typed commands answer during a turn, call no model, and !new forgets', async ({ startBot }) => {
    const s = await startBot(platform);
    const place = s.open('my cat is Miso');
    await s.sees(place, 'answer1');
    s.main = never;
    s.say(place, 'think hard');
    await s.until(() => s.asked('main').length === 2);

    s.say(place, '!HELP');
    expect(await s.sees(place, '!why')).toContain(platform === 'slack' ? '/agate' : 'type /');
    s.say(place, '!status');
    expect(await s.sees(place, 'Spent in this')).toContain('Working');
    s.say(place, '!why');
    await s.sees(place, 'the judge passed it');
    s.say(place, '!stop');
    await s.sees(place, 'Stopped.');
    await s.settled();
    s.say(place, '!stop');
    await s.sees(place, 'Nothing is running');
    s.say(place, '!new');
    await s.sees(place, 'Starting afresh');
    expect(s.model.requests).toHaveLength(3);

    s.main = numbered;
    s.say(place, 'what is its name?');
    await s.sees(place, 'answer3');
    expect(promptOf(s.asked('main')[2])).not.toContain('Miso');
    expect(s.count(place, 'Stopped.')).toBe(1);
  });

  test("the platform's own commands reach their sender's latest conversation", async ({ startBot }) => {
    const s = await startBot(platform, { main: never });
    if (platform === 'discord') await s.until(() => s.server.commands().length > 0);
    slash(s, platform, 'ask', 'think hard');
    await s.until(() => s.asked('main').length === 1);
    expect(lastPrompt(s).text).toMatch(/>think hard</);

    for (const [name, reply] of [
      ['status', 'Spent in this'],
      ['stop', 'Stopped.'],
      ['why', 'No answer'],
      ['new', 'Starting afresh'],
      ['help', 'Ask me anything'],
    ]) {
      slash(s, platform, name);
      const { visibleTo } = await told(s, platform, reply);
      expect(Boolean(visibleTo), name).toBe(platform !== 'telegram' && name !== 'stop');
    }
    expect(s.model.requests).toHaveLength(1);
  });
});

test('!why shows no held text, and !stop withdraws the hold', async ({ startBot }) => {
  const s = await startBot('slack', { main: callsOnce(['run_bash', { command: 'ls' }]), judge: () => FINAL_FAIL });
  const place = s.open('what is the balance?');
  await s.card('Approve');
  s.say(place, '!why');
  expect(await s.sees(place, 'Cost:')).toMatch(/Held for review.*Tool .*denied.*Draft 1: failed/s);

  s.say(place, '!stop');
  await s.sees(place, 'Stopped.');
  await s.until(() => s.desk().every(({ buttons }) => buttons.length === 0), 'the card to close');
  expect(s.texts(place).join()).not.toMatch(/alldone|unsupported claim|ledger/);

  Object.assign(s, { main: () => ({ text: 'free again' }), judge: () => verdict() });
  s.say(place, 'another question');
  await s.sees(place, 'free again');
});

test('/stop aborts the model call of a worker in another process', async ({ startBot }) => {
  const s = await startBot('telegram', { start: false, main: () => ({ fault: 'stall', text: 'a long answer' }) });
  s.spawn(['gateway']);
  s.spawn(['worker']);
  const place = s.open('think hard');
  await s.until(() => s.asked('main').length === 1);
  s.say(place, '/stop');
  await s.sees(place, 'Stopped.');
  await s.until(() => s.asked('main')[0].aborted);
  await s.settled();
  expect(s.model.requests).toHaveLength(1);
});

test('a bare /ask in reply to a message asks about that message', async ({ startBot }) => {
  const s = await startBot('telegram');
  const place = s.open('/start');
  await s.sees(place, 'Ask me anything');
  s.server.pushMessage({ userId: place, text: '/ask', replyTo: s.shown(place)[0].id });
  await s.sees(place, 'answer1');
  expect(lastPrompt(s).text).toMatch(/<quote.*Ask me anything/);
});

test.for([
  [' !Stop \r\n', 'stop'],
  ['/status', 'status'],
  ['!ask', 'help'],
  ['!ask two\nlines', 'ask'],
  ["!new users can't log in", undefined],
  ['!start the deploy', undefined],
  ['!stopped', undefined],
  ['/stop@other_bot', undefined],
  ['please !stop', undefined],
])('%j is the command %s', ([text, name]) => {
  expect(commandIn(text)?.name).toBe(name);
});
