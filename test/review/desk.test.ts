import { describe, expect } from 'vitest';
import { CUT_SHORT } from '../../libs/turns/notices.js';
import { PNG } from '../gateway/people.js';
import { callsOnce, FINAL_FAIL, PLATFORMS, promptOf, test, verdict } from '../support/bot.js';
import { startMessenger } from '../support/messengers.js';

const failsOnce = (_, n) => (n === 1 ? FINAL_FAIL : verdict());

/** A held answer whose card has outlived a restart. */
async function held(startBot, platform, judge = failsOnce) {
  const s = await startBot(platform, { judge });
  const place = s.open('what is the balance?');
  const card = await s.card('Approve');
  await s.settled();
  await s.restart();
  return { s, place, card };
}

async function write(s, card, label, text) {
  s.press(card, label);
  await s.until(s.hasForm);
  s.fillForm(text);
}

describe.each(PLATFORMS)('%s', (platform) => {
  test('two presses at once make one decision, and the second presser is told', async ({ startBot }) => {
    const { s, place, card } = await held(startBot, platform);
    expect(card.text).toMatch(/unsupported claim.*read the ledger.*what is the balance.*answer1/s);
    s.press(card, 'Approve', s.people.reviewer);
    s.press(card, 'Reject', s.people.asker);
    await s.until(() => s.toldToPressers().some((text) => text.includes('Already decided')));
    await s.settled();

    const decisions = await s.events('decision');
    expect(decisions).toHaveLength(1);
    const approved = decisions[0].decision.action === 'approve';
    expect(s.texts(place).slice(1)).toEqual([approved ? 'answer1' : expect.stringContaining('rejected')]);
    expect((await s.deskShows(approved ? 'Approved by' : 'Rejected by')).buttons).toEqual([]);
  });

  test("Edit delivers the reviewer's text, marked, and the next turn sees that text", async ({ startBot }) => {
    const { s, place, card } = await held(startBot, platform);
    await write(s, card, 'Edit', 'It is 42');
    expect(await s.sees(place, 'It is 42')).toContain('Edited by a reviewer');
    s.say(place, 'thanks');
    await s.sees(place, 'answer2');
    expect(promptOf(s.asked('main')[1])).toContain('It is 42');
    expect(promptOf(s.asked('main')[1])).not.toContain('answer1');
  });
});

test('Revise starts a repair, which is judged again', async ({ startBot }) => {
  const { s, place, card } = await held(startBot, 'telegram');
  await write(s, card, 'Revise', 'name the account');
  await s.sees(place, 'answer2');
  expect(promptOf(s.asked('main')[1])).toMatch(/answer1.*name the account/s);
  expect(s.asked('judge').map((request) => promptOf(request).includes('name the account'))).toEqual([false, true]);
  expect(s.count(place, 'answer1')).toBe(0);
});

test('Judge again puts the same candidate to the judge', async ({ startBot }) => {
  const { s, place, card } = await held(startBot, 'discord', (_, n) => (n === 1 ? { status: 401 } : verdict()));
  s.press(card, 'Judge again');
  await s.sees(place, 'answer1');
  expect(s.asked('main')).toHaveLength(1);
  expect((await s.events('outcome')).at(-1).outcome.by).toBe('judge');
});

test('Reject sends nothing of the answer', async ({ startBot }) => {
  const { s, place, card } = await held(startBot, 'slack');
  s.press(card, 'Reject');
  await s.sees(place, 'rejected');
  expect(s.count(place, 'answer1')).toBe(0);
});

test('the desk may be on another messenger than the asker', async ({ startBot, onTestFinished }) => {
  const slack = await startMessenger('slack');
  onTestFinished(slack.server.close);
  const s = await startBot('telegram', { judge: failsOnce, env: slack.env, config: { review: slack.review } });
  await s.until(slack.server.connected);
  const place = s.open('hello');
  slack.press(await s.until(() => slack.desk().find(({ buttons }) => buttons.length > 0)), 'Approve');
  expect(await s.sees(place, 'answer1')).toBe('answer1');
});

test('a long answer is attached whole, and its card says so', async ({ startBot }) => {
  const text = `${'word '.repeat(4000)}theveryend`;
  const s = await startBot('telegram', { judge: failsOnce, main: () => ({ text }) });
  s.open('hello');
  expect((await s.card('Approve')).text).toContain('The whole is in review-');
  expect(String(s.desk().find(({ data }) => data).data)).toContain(text);
});

test('a reminder comes before expiry, and expiry rejects and tells the asker', async ({ startBot }) => {
  const s = await startBot('telegram', { judge: failsOnce });
  const place = s.open('hello');
  await s.card('Approve');
  await s.sql('UPDATE review SET remind_at = now()');
  await s.deskShows('Reminder');
  await s.sql('UPDATE review SET expires_at = now()');
  await s.sees(place, 'expired');
  expect((await s.deskShows('Expired')).buttons).toEqual([]);
  expect(s.count(place, 'answer1')).toBe(0);
});

test('a judge outage posts a few cards and one for the rest, and one press has them all judged', async ({
  startBot,
}) => {
  const users = Array.from({ length: 8 }, (_, n) => 200 + n);
  const s = await startBot('telegram', {
    judge: () => ({ status: 401 }),
    config: { bindings: [{ chat: 'telegram:dm', users }] },
  });
  for (const user of users) s.open('hello', user);
  for (const user of users) await s.sees(user, 'held');
  await s.settled();
  expect(s.desk().filter(({ buttons }) => buttons.length > 0)).toHaveLength(4);

  s.judge = () => verdict();
  s.press(await s.card('Judge all again'), 'Judge all again');
  for (const user of users) await s.until(() => /^answer\d/.test(s.texts(user).at(-1)));
  expect(s.asked('main')).toHaveLength(8);
});

test('a sampled answer is delivered without waiting, and its label becomes a case', async ({ startBot }) => {
  const s = await startBot('telegram', { config: ({ review }) => ({ review: { ...review, sample: 1 } }) });
  await s.sees(s.open('hello'), 'answer1');
  s.press(await s.card('Wrong'), 'Wrong');
  await s.deskShows('Labelled wrong');
  const { stdout } = await s.cli('review', 'export');
  expect(JSON.parse(stdout)).toMatchObject({
    label: 'fail',
    request: 'hello',
    candidate: 'answer1',
    labelledBy: 'telegram:100002',
  });
});

test('the evidence ledger holds hashes and no text, and its failure fails no turn', async ({ startBot }) => {
  const s = await startBot();
  const place = s.open('hello');
  const [{ body }] = await s.until(
    async () => (await s.sql('SELECT FROM evidence')).length > 0 && s.sql('SELECT body FROM evidence'),
  );
  expect(JSON.parse(body)).toMatchObject({
    kind: 'verdict',
    verdict: 'pass',
    candidate: expect.stringMatching(/^[0-9a-f]{64}$/),
  });
  await s.sql('DROP TABLE evidence');
  s.say(place, 'again');
  await s.sees(place, 'answer2');
  await expect(s.sql('DELETE FROM timeline')).rejects.toThrow('append-only');
});

test('a revised answer leaves the held file behind', async ({ startBot }) => {
  const s = await startBot('telegram', {
    main: callsOnce(['send_file', { path: 'salaries.csv' }]),
    judge: failsOnce,
    config: { agents: { default: { workspace: 'work', tools: { allow: ['send_file'] } } } },
    files: { 'work/salaries.csv': 'a,1' },
  });
  const place = s.open('sum it up');
  await write(s, await s.card('Revise'), 'Revise', 'without the file');
  await s.sees(place, 'alldone');
  await s.settled();
  expect(promptOf(s.asked('main').at(-1))).toContain('Attach again');
  expect(s.shown(place).filter(({ document }) => document)).toEqual([]);
});

test.for(['Approve', 'Judge again'])(
  'an answer that was cut short says so, after %s too',
  async (label, { startBot }) => {
    const main = () => ({ text: 'half an ans', stop: 'length' });
    const s = await startBot('telegram', { main, judge: (_, n) => (n === 1 ? { status: 401 } : verdict()) });
    const place = s.open('tell me all');
    const card = await s.card(label);
    expect(card.text).toContain('cut short');
    s.press(card, label);
    expect(await s.sees(place, 'half an ans')).toContain(CUT_SHORT);
  },
);

test('the judge sees each image that a tool gave, and such an answer is exported as no case', async ({ startBot }) => {
  const s = await startBot('telegram', {
    main: callsOnce(['read_file', { path: 'a.png' }], ['read_file', { path: 'b.png' }]),
    judge: () => FINAL_FAIL,
    config: { agents: { default: { workspace: 'work' } }, hooks: ['hooks.mjs'] },
    files: {
      'work/a.png': PNG,
      'work/b.png': PNG,
      'hooks.mjs': "export default { PreVerify: () => ({ action: 'strengthen', requirements: ['cite it'] }) }",
    },
  });
  const place = s.open('compare them');
  s.press(await s.card('Approve'), 'Approve');
  await s.sees(place, 'alldone');
  expect(s.asked('judge')[0].messages[0].images).toHaveLength(2);
  expect(promptOf(s.asked('judge')[0]).match(/\[image\]/g)).toHaveLength(2);

  s.main = () => ({ text: 'in words' });
  s.say(place, 'and now?');
  await s.deskShows('in words');
  s.press(await s.card('Approve'), 'Approve');
  await s.sees(place, 'in words');
  expect(JSON.parse((await s.cli('review', 'export')).stdout)).toMatchObject({
    candidate: 'in words',
    requirements: ['cite it'],
  });
});
