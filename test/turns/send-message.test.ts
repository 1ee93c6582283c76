import { expect } from 'vitest';
import { callsOnce, FAIL, test, toolResults, verdict } from '../support/bot.js';

const NEWS = -1_000_777;
const post = (chat = `telegram:${NEWS}`) => callsOnce(['send_message', { chat, text: 'the release is out' }]);
const config = (verdict) => ({
  agents: { default: { tools: { [verdict]: ['send_message'] }, sendTo: [`telegram:${NEWS}`] } },
});

test('a message to another chat is judged first, and has a receipt', async ({ startBot }) => {
  const s = await startBot('telegram', { main: post(), config: config('allow') });
  await s.sees(s.open('announce it'), 'alldone');
  await s.sees(NEWS, 'the release is out');
  expect(s.asked('judge').map(({ messages }) => JSON.parse(messages[0].text).candidate)).toEqual([
    'the release is out',
    'alldone',
  ]);
  expect(await s.sql('SELECT state FROM receipt')).toEqual([{ state: 'committed' }]);
});

test.for([
  ['fails it', FAIL, undefined],
  ['is down', { status: 401 }, undefined],
  ['is not even asked, since the chat is not listed', verdict(), 'telegram:-1'],
])('nothing leaves when the judge %s', async ([, first, chat], { startBot }) => {
  const s = await startBot('telegram', {
    main: post(chat),
    judge: (_, n) => (n === 1 ? first : verdict()),
    config: config('allow'),
  });
  await s.sees(s.open('announce it'), 'alldone');
  await s.settled();
  expect([...s.texts(NEWS), ...s.texts(-1)]).toEqual([]);
  expect(toolResults(s.asked('main')[1])).toMatchObject([{ isError: true }]);
});

test("a reviewer's approval of the call takes the place of the judge", async ({ startBot }) => {
  const s = await startBot('telegram', { main: post(), config: config('ask') });
  const place = s.open('announce it');
  s.press(await s.card('Allow'), 'Allow');
  await s.sees(place, 'alldone');
  await s.sees(NEWS, 'the release is out');
  expect(s.asked('judge')).toHaveLength(1);
});

test('a message for a messenger that is not connected is refused', async ({ startBot }) => {
  const agents = { default: { tools: { allow: ['send_message'] }, sendTo: ['slack:C0123ABCD'] } };
  const s = await startBot('telegram', { main: post('slack:C0123ABCD'), config: { agents } });
  await s.sees(s.open('announce it'), 'alldone');
  expect(toolResults(s.asked('main')[1])).toMatchObject([{ text: expect.stringContaining('not connected to slack') }]);
});
