import { userInfo } from 'node:os';
import { expect } from 'vitest';
import { GROUP, never, slash } from '../gateway/people.js';
import { promptOf, test } from '../support/bot.js';
import { scripted, startHelpDesk } from '../support/help-desk.js';
import { startMessenger } from '../support/messengers.js';

const openReview = async (s) =>
  (await s.until(async () => (await s.sql('SELECT id FROM review WHERE decision IS NULL'))[0])).id;
const cards = (s) => s.desk().filter(({ text }) => text.startsWith('Question for a person'));

test('a question is withdrawn, closed, expires or is answered, and no model is needed', async ({ startBot }) => {
  const s = await startHelpDesk(startBot, 'slack');
  const home = s.server.channels[0];
  s.post('asker', '!human');
  await s.sees(home, 'What would you like to ask');

  const { place } = s.post('asker', '!human where is the boiler?', { files: [{ name: 'a.txt', data: 'a plan' }] });
  await s.sees(place, 'passed this on');
  expect((await s.card('Answer')).text).toMatch(/where is the boiler.*a\.txt/s);
  s.post('asker', '!human');
  await s.sees(place, 'A person has this already');
  s.press(await s.card('Answer'), 'Answer', s.people.asker);
  await s.until(() => s.toldToPressers().some((text) => text.includes('Only a listed reviewer')));
  // Slack takes no slash command in a thread.
  slash(s, 'slack', 'stop');
  await s.sees(place, 'Stopped');
  await s.deskShows('Withdrawn');

  s.post('asker', 'It is cold.', { thread: place });
  s.post('asker', '!human', { thread: place });
  await s.until(() => cards(s).length === 2);
  const [, thread] = cards(s)[1].text.split('Thread');
  expect(thread.match(/boiler|cold/g)).toEqual(['boiler', 'cold']);
  s.press(await s.card('Close'), 'Close');
  await s.sees(place, 'closed your question');

  slash(s, 'slack', 'human');
  await openReview(s);
  await s.sql('UPDATE review SET remind_at = now() WHERE decision IS NULL');
  expect((await s.deskShows('Reminder')).text).toContain('Question for a person');
  await s.sql('UPDATE review SET expires_at = now() WHERE decision IS NULL');
  await s.sees(place, 'No person has answered');

  s.post('asker', '!human', { thread: place });
  const id = await openReview(s);
  expect((await s.cli('review', 'answer', id, 'In the cellar.')).code).toBe(0);
  expect(await s.sees(place, 'cellar')).toContain(`Answer from ${userInfo().username}`);
  expect(await s.outcomes(4)).toEqual(['stopped', 'rejected', 'rejected', 'answered']);
  expect(s.model.requests).toEqual([]);
});

test('the card leaves out a deleted message, and all before !new', async ({ startBot }) => {
  const s = await startHelpDesk(startBot, 'slack');
  const place = s.ask('asker', 'say: forgotten');
  await s.outcomes(1);
  s.post('asker', '!new', { thread: place });
  await s.sees(place, 'afresh');
  s.ask('asker', 'say: kept', place);
  await s.outcomes(2);
  s.main = never;
  const { id } = s.post('asker', 'a mistake', { thread: place, mention: true });
  await s.until(() => s.asked('main').length === 3);
  s.server.deleteMessage(id);
  await s.outcomes(3);
  s.post('asker', '!human', { thread: place });
  expect((await s.card('Answer')).text.match(/forgotten|kept|mistake/g)).toEqual(['kept', 'kept', 'kept']);
});

test('ask_human reaches a desk on another messenger, once, whenever Agate is killed', async ({
  startBot,
  onTestFinished,
}) => {
  const desk = await startMessenger('slack');
  onTestFinished(desk.server.close);
  const obey = scripted({ pass: [['ask_human', { summary: 'They need a key.' }]] });
  const s = await startHelpDesk(startBot, 'telegram', {
    process: true,
    env: desk.env,
    config: { review: desk.review, agents: { default: { tools: { allow: ['ask_human'] } } } },
    main: (request, n) => (n === 2 ? never() : obey(request)),
  });
  s.ask('asker', 'pass: I am locked out');
  await s.until(() => s.asked('main').length === 2);
  await s.restart('kill', () => s.sql('UPDATE session SET lease_until = now()'));
  await s.sees(GROUP, 'didpass');
  const card = await s.until(() => desk.desk().find(({ buttons }) => buttons.length > 0));
  expect(card.text).toMatch(/locked out.*no judge has checked.*They need a key/s);

  // The bot goes on answering meanwhile.
  await s.sees(s.ask('asker', 'say: meanwhile'), 'meanwhile');
  desk.press(card, 'Answer');
  await s.until(desk.hasForm);
  desk.fillForm('Ask at reception.');
  expect(await s.sees(GROUP, 'reception')).toMatch(/About the earlier message from User\d+:\s+Answer from bob/);
  await s.sees(s.ask('asker', 'say: thanks'), 'thanks');
  expect(promptOf(s.asked('main').at(-1))).toMatch(/A reviewer wrote the answer that follows.*reception/s);
  expect([s.count(GROUP, 'passed this on'), s.count(GROUP, 'reception')]).toEqual([1, 1]);
  expect(await s.sql('SELECT FROM review')).toHaveLength(1);
});

test('keeping warns of a DM, is for reviewers, and is never offered for personal data', async ({ startBot }) => {
  const s = await startHelpDesk(startBot, 'telegram', { handbook: true, binding: { chat: 'telegram:dm' } });
  const kept = () => s.sql('SELECT question, answer FROM verified_answer');
  const place = s.open('!human Is my desk 12 free?');
  s.press(await s.card('Close'), 'Close');
  await s.sees(place, 'closed your question');
  const [{ id: closed }] = await s.sql('SELECT id FROM review');
  s.say(place, '!human');
  const id = await openReview(s);
  await s.fill('Answer', 'Desks are booked online.');
  const card = await s.card('Keep');
  expect(card.text).toMatch(/desk 12.*in telegram:dm\. It was asked in a direct message/s);
  s.press(card, 'Keep', s.people.asker);
  await s.until(() => s.toldToPressers().some((text) => text.includes('Only a listed reviewer')));
  expect((await s.cli('review', 'keep', closed, '--yes')).stderr).toContain('This cannot be kept');
  expect((await s.cli('review', 'keep', id)).stderr).toMatch(/direct message.*desk 12.*--yes/s);
  expect(await kept()).toEqual([]);

  expect((await s.cli('review', 'keep', id, '--yes', '--question', 'Is a desk free?')).code).toBe(0);
  s.press(card, 'Keep');
  await s.until(() => s.toldToPressers().some((text) => text.includes('Already kept')));
  expect(await kept()).toEqual([{ question: 'Is a desk free?', answer: 'Desks are booked online.' }]);

  await s.sql('UPDATE turn SET personal = true');
  s.say(place, '!human And my salary?');
  const personal = await openReview(s);
  expect((await s.card('Answer')).text).toContain('holds personal data');
  await s.fill('Answer', 'See your payslip.');
  await s.sees(place, 'payslip');
  await s.settled();
  expect(s.desk().filter(({ text }) => /salary|If you keep/.test(text))).toHaveLength(1);
  expect((await s.cli('review', 'keep', personal, '--yes')).stderr).toContain('This cannot be kept');
});
