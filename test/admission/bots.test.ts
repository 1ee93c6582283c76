import { describe, expect } from 'vitest';
import { OTHER_BOT as TELEGRAM_BOT } from '../channels/telegram/harness.js';
import { OTHER_BOT as DISCORD_BOT } from '../fakes/discord/guild.js';
import { OTHER_BOT as SLACK_BOT, WEBHOOK } from '../fakes/slack/workspace.js';
import { allSentToModels, lastPrompt } from '../gateway/people.js';
import { FINAL_FAIL, numbered, PLATFORMS, test } from '../support/bot.js';
import { startHelpDesk } from '../support/help-desk.js';

const IDS = { slack: SLACK_BOT.botId, discord: DISCORD_BOT.id, telegram: String(TELEGRAM_BOT.id) };

async function listing(startBot, platform, { binding, ...options } = {}) {
  const s = await startHelpDesk(startBot, platform, {
    main: numbered,
    binding: { bots: [IDS[platform]], ...binding },
    ...options,
  });
  const asBot = platform === 'telegram' ? { fields: { from: TELEGRAM_BOT } } : { bot: true };
  const rows = (count) => s.until(async () => (await s.sql('SELECT FROM inbox')).length >= count, `${count} rows`);
  return Object.assign(s, {
    alert: (text, more = {}) => s.post('asker', text, { ...asBot, ...more }),
    /** Waits until this many messages are stored, and all that they led to is done. */
    afterRows: (count) => rows(count).then(s.settled),
    principals: async () => (await s.sql('SELECT principal FROM turn ORDER BY started_at')).map((row) => row.principal),
  });
}

describe.each(PLATFORMS)('%s', (platform) => {
  test('an alert starts a turn, its follow-up is context, and a person who joins acts as themselves', async ({
    startBot,
  }) => {
    const s = await listing(startBot, platform);
    const { place } = s.alert('!stop the disk is full');
    const answer = await s.message(place, 'answer1');
    expect(lastPrompt(s).text).toContain('!stop the disk is full');

    s.alert('all clear', platform === 'telegram' ? { replyTo: answer.id } : { thread: place, mention: true });
    await s.afterRows(2);
    s.ask('asker', 'is it over?', place);
    await s.sees(place, 'answer2');
    expect(lastPrompt(s).text).toMatch(/<quote.*all clear.*is it over/s);
    expect(await s.principals()).toEqual([`${platform}:bot:${IDS[platform]}`, `${platform}:${s.people.asker}`]);
  });
});

/** Has five posts answered in a row, and sends two more, which then wait. */
async function nearLoop(startBot, platform) {
  const s = await listing(startBot, platform);
  for (let n = 1; n <= 5; n++) await s.sees(s.alert(`echo${n}`).place, `answer${n}`);
  s.alert('echo6');
  s.alert('echo7');
  await s.afterRows(7);
  expect(s.asked('main')).toHaveLength(5);
  expect(s.bot.log().split('as it would in a loop')).toHaveLength(2);
  return s;
}

test('a steady stream of alerts is answered in the chat, though it looks like a loop for a while', async ({
  startBot,
}) => {
  const s = await nearLoop(startBot, 'telegram');
  await s.sql("UPDATE outbox SET claimed_at = claimed_at - interval '4 minutes'");
  const { place } = s.alert('a new alert');
  for (const word of ['answer6', 'answer7', 'More alerts from']) await s.sees(place, word);
  for (const echo of ['echo6', 'echo7']) expect(allSentToModels(s)).toContain(echo);
  await s.sees(s.alert('the next alert').place, 'answer8');
});

test('echoes are answered at the desk in the end, and an echo of that is answered in no chat', async ({ startBot }) => {
  const s = await nearLoop(startBot, 'slack');
  async function fiveMinutesLater(outcomes) {
    await s.sql("UPDATE inbox SET gathers_until = gathers_until - interval '5 minutes'");
    await s.until(async () => (await s.events('outcome')).length === outcomes);
    await s.settled();
  }
  await fiveMinutesLater(6);
  // Each post at the top of a channel is a conversation of its own, so they have no order.
  expect(
    lastPrompt(s)
      .text.match(/echo\d/g)
      .sort(),
  ).toEqual(['echo6', 'echo7']);
  await s.deskShows('answer6');
  expect(await s.sql('SELECT FROM thread_post')).toEqual([]);

  const { length: sent } = await s.sql('SELECT FROM outbox');
  s.alert('echo8');
  await s.afterRows(8);
  await fiveMinutesLater(7);
  expect(await s.sql('SELECT FROM outbox')).toHaveLength(sent);
  expect(await s.sql("SELECT FROM review WHERE item LIKE '%answer7%'")).toHaveLength(1);
});

test('alerts that come together are no loop, and neither is the first one in a thread', async ({ startBot }) => {
  const s = await listing(startBot, 'slack');
  const burst = Array.from({ length: 6 }, (_, n) => s.alert(`alert${n}`).place);
  for (const place of burst) await s.sees(place, 'answer');

  const { place: thread } = s.post('reviewer', 'the deploy begins');
  s.alert('the deploy has failed', { thread });
  await s.sees(thread, 'answer');
  expect(lastPrompt(s).text).toMatch(/the deploy begins.*the deploy has failed/s);
});

test('"*" admits no bot: it is told nothing, and its id is logged once', async ({ startBot }) => {
  const s = await listing(startBot, 'slack', { binding: { users: '*' } });
  const posts = ['beep', '!help'].map((text) => s.alert(text, { bot: 'webhook', mention: true }));
  s.alert('beep', { bot: 'webhook', channel: s.server.channels[1] });
  await s.sees(s.ask('stranger', 'hello'), 'answer1');
  await s.settled();
  expect(posts.flatMap(({ place }) => s.shown(place))).toEqual([]);
  expect(allSentToModels(s)).not.toContain('beep');
  expect(s.bot.log().split(`add ${WEBHOOK.botId} to`)).toHaveLength(2);
});

test("of an alert's unreadable file the model is told, and the bot is not", async ({ startBot }) => {
  const s = await listing(startBot, 'slack');
  const { place } = s.alert('', { files: [{ name: 'core.bin', data: Buffer.from([0, 1, 2, 255, 0, 254]) }] });
  await s.afterRows(1);
  expect(lastPrompt(s).text).toContain('An attached file could not be read');
  expect(s.texts(place)).toEqual([expect.stringContaining('answer1')]);
});

test('notices count as answers, so a bot that echoes failures is stopped too', async ({ startBot }) => {
  const s = await listing(startBot, 'slack', { judge: () => FINAL_FAIL });
  for (let n = 1; n <= 6; n++) {
    s.alert(`echo${n}`);
    await s.afterRows(n);
  }
  expect(await s.principals()).toHaveLength(5);
});
