import { expect } from 'vitest';
import { resendView } from '../../apps/console/views/resend.js';
import { askForLink, openReviews, operatorLink, signedIn } from '../console/visitor.js';
import { FINAL_FAIL, test } from '../support/bot.js';

const REFUSALS = {
  slack: { error: 'is_archived' },
  discord: { status: 403, code: 50_013, message: 'Missing Permissions' },
  telegram: { status: 403, description: 'Forbidden: bot was blocked by the user' },
};

/** Has the messenger refuse each message that fits the pattern, until the function that it returns is called. */
function refuse(s, platform, pattern) {
  let isRefusing = true;
  const when = (params) => isRefusing && pattern.test(JSON.stringify(params));
  s.server.inject({ method: s.sendMethod, times: Infinity, when, ...REFUSALS[platform] });
  return () => (isRefusing = false);
}

const theTurn = async (s) => (await s.sql('SELECT id, session_id, delivery FROM turn'))[0];
const deskText = (s) =>
  s
    .desk()
    .map(({ text }) => text.replaceAll('\\', ''))
    .join('\n');
const undelivered = async (person) => /^agate_answers_undelivered (\d+)$/m.exec((await person.get('/metrics')).text)[1];

test.for([
  ['slack', 'edit', 'Edited by'],
  ['discord', 'edit', 'Edited by'],
  ['telegram', 'approve', 'Approved by'],
])('on %s, the card says when what %s released is refused, and when it arrives', async (row, { startBot }) => {
  const [platform, action, said] = row;
  const s = await startBot(platform, { judge: () => FINAL_FAIL });
  const place = s.open('hello');
  const [{ id }] = await openReviews(s);
  await s.settled();
  const messagesAtDesk = s.desk().length;
  const operator = await signedIn(s, operatorLink(s));
  const relent = refuse(s, platform, /answer1/);

  await operator.post(`/reviews/${id}`, { action, input: 'answer1' });
  await s.settled();
  expect(deskText(s)).toMatch(new RegExp(`${said} .*, but not delivered`));
  expect(await undelivered(operator)).toBe('1');

  const resend = async () => operator.post(`/turns/${(await theTurn(s)).id}/resend`);
  await resend();
  await s.settled();
  expect([(await theTurn(s)).delivery, s.count(place, 'answer1')]).toEqual(['failed', 0]);

  relent();
  await resend();
  await s.settled();
  expect(s.count(place, 'answer1')).toBe(1);
  expect(deskText(s)).toMatch(new RegExp(`${said} .*, and delivered`));
  expect(deskText(s)).not.toContain('not delivered');
  expect(s.desk()).toHaveLength(messagesAtDesk);
  expect(await s.sql('SELECT FROM outbox WHERE replaces IS NOT NULL')).toHaveLength(3);
  expect(await undelivered(operator)).toBe('0');
});

test('only the operator sends again, and only the refused parts go out, once and in order', async ({ startBot }) => {
  const text = [0, 1, 2, 3].map((n) => `para${n} ${'word '.repeat(700)}`).join('\n\n');
  const s = await startBot('telegram', { main: () => ({ text }) });
  const relent = refuse(s, 'telegram', /para[02]/);
  const place = s.open('hello');
  await s.sees(place, 'para3');
  await s.settled();
  const turn = await theTurn(s);
  const shown = async () => (await s.cli('sessions', 'show', turn.session_id)).stdout;
  s.say(place, '!why');
  expect(await s.sees(place, 'Answered')).toContain('not delivered');
  expect(await shown()).toContain('The answer was not delivered');

  relent();
  const path = `/turns/${turn.id}/resend`;
  const [reviewer, operator] = [await signedIn(s, askForLink(s)), await signedIn(s, operatorLink(s))];
  const refused = [await reviewer.post(path), await operator.get(path), await operator.post('/turns/abc/resend')];
  expect(refused.map(({ status }) => status)).toEqual([403, 404, 404]);
  expect((await theTurn(s)).delivery).toBe('failed');

  const [{ headers }] = await Promise.all([1, 2, 3].map(() => operator.post(path)));
  expect(headers.location).toContain(`/sessions/${turn.session_id}`);
  await s.settled();
  await operator.post(path);
  await s.settled();
  expect(
    s
      .texts(place)
      .join()
      .match(/para\d/g),
  ).toEqual(['para1', 'para3', 'para0', 'para2']);
  expect((await theTurn(s)).delivery).toBe('sent');
  expect((await shown()).match(/cli:\S+ had it sent again|not delivered/g)).toEqual([
    expect.stringContaining('cli:'),
    expect.stringContaining('cli:'),
  ]);
});

test('a failure is recorded only together with the correction of its card', async ({ startBot }) => {
  const s = await startBot('telegram', { judge: () => FINAL_FAIL });
  s.open('hello');
  const card = await s.card('Approve');
  refuse(s, 'telegram', /answer1/);
  await s.sql(`ALTER TABLE outbox ADD CONSTRAINT broken CHECK (content NOT LIKE '%not delivered%')`);
  s.press(card, 'Approve');
  await s.until(() => s.bot.log().includes('A message cannot be delivered'));
  await s.restart('stop', async () => {
    expect((await theTurn(s)).delivery).toBe('pending');
    await s.sql('ALTER TABLE outbox DROP CONSTRAINT broken');
  });
  await s.settled();
  expect((await theTurn(s)).delivery).toBe('failed');
  expect(deskText(s).match(/not delivered/g)).toHaveLength(1);
});

test.for([
  ['cli', ['failed'], /The answer was not delivered.*&lt;why&gt;.*action="\/turns\/t\/resend"/s],
  ['cli', ['sent', 'failed'], /A part of the answer was not delivered.*<button>/s],
  ['cli', ['failed', 'pending'], /^(?!.*<button>).*not delivered/s],
  ['slack', ['failed'], /^(?!.*<button>).*The operator can send it again/s],
  ['cli', ['sent'], /^$/],
])('a viewer by way of %s, of an answer whose parts are %j', ([via, states, expected]) => {
  const parts = states.map((state) => ({ turnId: 't', state, isAnswer: true, problem: '<why>' }));
  const card = { turnId: 't', state: 'failed', isAnswer: false };
  expect(String(resendView([card, ...parts], { via, id: 'a', name: 'A' }))).toMatch(expected);
});
