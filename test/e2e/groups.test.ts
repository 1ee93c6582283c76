import { describe, expect } from 'vitest';
import { catalog } from '../../apps/cli/catalog.js';
import { checkMessengers } from '../../apps/cli/doctor/messengers.js';
import { loadConfig } from '../../libs/config/load.js';
import { silentLog } from '../../libs/core/log.js';
import { erase, exportOf } from '../../libs/sessions/records/personal.js';
import { forgetAbsent } from '../../libs/store/memberships.js';
import { openStore } from '../../libs/store/store.js';
import { askForLink, signedIn } from '../console/visitor.js';
import { reload } from '../reload/support.js';
import { FINAL_FAIL, gate, PLATFORMS, test } from '../support/bot.js';
import { calling } from '../support/tool-calls.js';

const groupOf = (chat) => `group:${chat.server.group}`;
const forGroup = (chat) => ({ bindings: [{ ...chat.binding, users: [groupOf(chat)] }] });
const configOf = (s) => loadConfig({ cwd: s.dir, env: s.env, catalog });
const HOOK = `import { writeFileSync } from 'node:fs';
export default {
  PreToolUse: ({ principal }) => writeFileSync(new URL('seen.json', import.meta.url), JSON.stringify(principal)),
};`;
const answers = (s) => s.asked('main').length;

/** As if the messenger had last been asked this long ago. */
const age = (s, by) =>
  s.sql(
    `WITH older AS (UPDATE membership SET checked_at = checked_at - $1::interval)
    UPDATE known_person SET asked_at = asked_at - $1::interval`,
    [by],
  );

/** Changes a known person's membership, and waits until the gateway has found that out by itself. */
async function change(s, user, isMember) {
  s.server.setMember(user, isMember);
  // Discord alone does not announce it.
  if (s.env.DISCORD_BOT_TOKEN) await age(s, '31 seconds');
  const stored = () => s.sql('SELECT FROM membership WHERE user_id = $1 AND is_member = $2', [String(user), isMember]);
  await s.until(async () => (await stored()).length > 0, 'the change to be stored');
}

/** Writes, and waits until the gateway has asked about the sender. */
async function openAsNewcomer(s, text, user = s.people.asker) {
  const place = s.open(text, user);
  await s.until(async () => (await s.sql('SELECT FROM membership WHERE user_id = $1', [String(user)])).length > 0);
  return place;
}

describe.concurrent('groups', () => {
  test.for(PLATFORMS)('%s: a person gains and loses access with no restart', async (platform, { startBot }) => {
    const s = await startBot(platform, {
      config: (chat) => ({ bindings: [{ ...chat.binding, users: [groupOf(chat), chat.people.reviewer] }] }),
    });
    s.server.scopes?.add('usergroups:read');
    const { asker, reviewer } = s.people;
    await openAsNewcomer(s, 'too early');
    // A listed person's answer shows that the message before it has been dealt with.
    await s.sees(s.open('one', reviewer), 'answer1');

    await change(s, asker, true);
    await s.sees(s.open('let in'), 'answer2');

    await change(s, asker, false);
    s.open('too late');
    await s.sees(s.open('two', reviewer), 'answer3');
    await s.settled();
    expect(answers(s)).toBe(3);
    expect(JSON.stringify(s.model.requests)).not.toMatch(/too early|too late/);
  });

  test.for(PLATFORMS)('%s: an open card obeys only those who are in the group now', async (platform, { startBot }) => {
    const s = await startBot(platform, {
      judge: () => FINAL_FAIL,
      config: (chat) => ({ review: { ...chat.review, reviewers: [groupOf(chat)] } }),
    });
    s.server.scopes?.add('usergroups:read');
    s.server.setMember(s.people.reviewer, true);
    await openAsNewcomer(s, '!help', s.people.reviewer);
    const place = s.open('a question');
    const card = await s.card('Approve');
    await change(s, s.people.reviewer, false);
    s.press(card, 'Approve');
    await s.until(() => s.toldToPressers().some((text) => text.includes('Only a listed reviewer')));
    await change(s, s.people.reviewer, true);
    s.press(card, 'Approve');
    await s.sees(place, 'answer1');
  });

  test('a press by someone who cannot be checked decides nothing, and the console checks afresh', async ({
    startBot,
  }) => {
    const s = await startBot('telegram', {
      judge: () => FINAL_FAIL,
      config: (chat) => ({ review: { ...chat.review, reviewers: [groupOf(chat)] } }),
    });
    const { reviewer } = s.people;
    s.server.setMember(reviewer, true);
    const heal = s.server.inject({ method: 'getChatMember', status: 500, times: Number.POSITIVE_INFINITY });
    s.open('a question');
    s.press(await s.card('Approve'), 'Approve');
    await s.until(() => s.toldToPressers().some((text) => text.includes("can't check your access")));
    expect(await s.sql('SELECT FROM review WHERE decision IS NOT NULL')).toEqual([]);

    heal();
    await age(s, '31 seconds');
    await change(s, reviewer, true);
    const browser = await signedIn(s, askForLink(s, reviewer));
    await s.sql('DELETE FROM known_person');
    expect((await browser.get('/reviews')).status).toBe(200);
  });

  test('a card stays with the desk of a group that its asker has left', async ({ startBot }) => {
    const s = await startBot('telegram', {
      judge: () => FINAL_FAIL,
      config: (chat) => ({
        bindings: [
          { ...chat.binding, users: [groupOf(chat)], review: { ...chat.review, reviewers: [chat.people.reviewer] } },
        ],
        review: { ...chat.review, reviewers: [chat.people.stranger] },
      }),
    });
    s.server.setMember(s.people.asker, true);
    s.open('a private matter');
    const card = await s.card('Reject');
    await change(s, s.people.asker, false);
    s.press(card, 'Reject', s.people.stranger);
    await s.until(() => s.toldToPressers().some((text) => text.includes('Only a listed reviewer')));
    s.press(card, 'Reject');
    await s.deskShows('Rejected by');
    expect(await s.sql('SELECT was_in FROM turn')).toEqual([{ was_in: `{"${s.server.group}":true}` }]);
  });

  test('after a reload to members, a guest on Slack is not heard, and no new scope is needed', async ({ startBot }) => {
    const s = await startBot('slack', { config: (chat) => ({ bindings: [{ ...chat.binding, users: '*' }] }) });
    const { stranger: guest } = s.people;
    s.server.standings.set(guest, { is_restricted: true });
    await s.sees(s.open('as a guest', guest), 'answer1');
    await reload(s, (chat) => ({ bindings: [{ ...chat.binding, users: 'members' }] }));
    await openAsNewcomer(s, 'shut out', guest);
    await s.sees(s.open('as a member'), 'answer2');
    await s.settled();
    expect(JSON.stringify(s.model.requests)).not.toContain('shut out');
  });

  test('a removal holds back the next effect of a turn at work, and the message behind it', async ({ startBot }) => {
    const thinking = gate();
    const write = { toolCalls: [{ name: 'write_file', input: { path: 'a.txt', content: 'x' } }] };
    const s = await startBot('telegram', {
      main: (_request, n) => (n === 1 ? thinking.after(write) : { text: 'over' }),
      config: (chat) => ({
        bindings: [{ chat: 'telegram:-1000777', users: [groupOf(chat)] }],
        review: { ...chat.review, reviewers: [groupOf(chat)] },
        agents: { default: { tools: { allow: ['write_file'] } } },
      }),
    });
    const { asker, reviewer } = s.people;
    const ask = (userId, text) => s.server.pushMessage({ userId, chatId: -1_000_777, text: `/ask ${text}` });
    for (const user of [asker, reviewer]) s.server.setMember(user, true);
    ask(asker, 'write it');
    await s.until(() => answers(s) === 1);
    ask(reviewer, 'behind it');
    await s.until(async () => (await s.sql("SELECT FROM inbox WHERE kind = 'message'")).length === 2);
    for (const user of [asker, reviewer]) await change(s, user, false);
    // Any message to the bot has this process read the memberships again.
    await s.sees(s.open('hello', s.people.stranger), 'on my list');
    thinking.open();
    await s.sees(-1_000_777, "the operator's rules block it");
    expect(await s.sql('SELECT FROM receipt')).toEqual([]);
    expect(JSON.stringify(s.model.requests)).not.toContain('behind it');
  });

  test('a removal ends a console sign-in and stops a schedule, and hooks see the groups', async ({ startBot }) => {
    const s = await startBot('telegram', {
      files: { 'hook.mjs': HOOK },
      config: (chat) => ({
        ...forGroup(chat),
        review: { ...chat.review, reviewers: [groupOf(chat)] },
        agents: { default: { tools: { allow: ['create_schedule'] } } },
        hooks: ['hook.mjs'],
      }),
    });
    const { asker, reviewer } = s.people;
    for (const user of [asker, reviewer]) s.server.setMember(user, true);
    await calling(s, () => s.open('set it up'), ['create_schedule', { prompt: 'sum up', every: '1d' }]);
    expect(JSON.parse(await s.read('seen.json')).groups).toEqual([String(s.server.group)]);
    const browser = await signedIn(s, askForLink(s, reviewer));
    const makeDue = () => s.sql("UPDATE schedule SET next_at = date_trunc('milliseconds', now())");

    // A schedule whose owner is not known waits until the gateway has asked about them.
    s.main = () => ({ text: 'the summary' });
    await s.sql('DELETE FROM known_person WHERE user_id = $1', [String(asker)]);
    expect((await browser.get('/reviews')).status).toBe(200);
    await makeDue();
    await s.sees(asker, 'the summary');

    for (const user of [asker, reviewer]) await change(s, user, false);
    expect((await browser.get('/reviews')).status).toBe(401);
    const before = answers(s);
    await makeDue();
    await s.sees(asker, "the operator's rules block it");
    expect(answers(s)).toBe(before);
  });

  test('while a group cannot be read, nobody gains access, askers and the desk are told, and it heals', async ({
    startBot,
  }) => {
    const s = await startBot('telegram', {
      config: (chat) => ({
        bindings: [
          { ...chat.binding, users: '*', except: [groupOf(chat)] },
          { ...chat.binding, users: [chat.people.stranger] },
        ],
      }),
    });
    const { asker, stranger } = s.people;
    await s.sees(s.open('before'), 'answer1');
    const heal = s.server.inject({ method: 'getChatMember', status: 500, times: Number.POSITIVE_INFINITY });
    await s.sees(s.open('a newcomer', stranger), "can't check your access");
    await age(s, '29 minutes');
    await s.sees(s.open('still known'), 'answer2');
    await age(s, '2 minutes');
    await s.sees(s.open('run out'), "can't check your access");
    expect(answers(s)).toBe(2);

    await s.until(async () => (await s.sql("UPDATE outage SET since = since - interval '2 minutes' RETURNING id"))[0]);
    await s.deskShows(`The group telegram:${s.server.group} cannot be read`);
    heal();
    await age(s, '31 seconds');
    await s.sees(s.open('again', asker), 'answer3');
    await s.deskShows('is back');
  });

  test('memberships are exported, erased, and forgotten after a long silence', async ({ startBot, onTestFinished }) => {
    const s = await startBot('telegram', { config: forGroup });
    const { asker, reviewer, stranger } = s.people;
    for (const user of [asker, reviewer, stranger]) await openAsNewcomer(s, 'hello', user);
    const store = openStore(s.databaseUrl, silentLog);
    onTestFinished(store.close);
    const person = { platform: 'telegram', id: String(asker) };
    let exported = '';
    for await (const piece of exportOf(store, person)) exported += piece;
    expect(JSON.parse(exported).groups).toMatchObject([{ groupId: String(s.server.group), isMember: false }]);

    await erase(await configOf(s), store, silentLog, person);
    await s.sql("UPDATE known_person SET seen_at = now() - interval '2 days' WHERE user_id = $1", [String(reviewer)]);
    await forgetAbsent(store, 86_400_000);
    expect(await s.sql('SELECT user_id FROM membership')).toEqual([{ user_id: String(stranger) }]);
  });

  test('without groups, nobody is looked up or stored', async ({ startBot }) => {
    const s = await startBot('telegram');
    await s.sees(s.open('hello'), 'answer1');
    expect(s.server.calls.filter(({ method }) => method === 'getChatMember')).toEqual([]);
    expect(await s.sql('SELECT FROM known_person')).toEqual([]);
  });

  test.for([
    ['slack', 'S0000000404', /usergroups:read/, /no such user group/],
    ['discord', '404', /the role staff/, /None of the bot's servers/],
    ['telegram', '-1000404', /administrator/, /chat not found/],
  ])('%s: doctor says what a group lacks, and names an unknown one', async (row, { startBot }) => {
    const [platform, unknown, aboutKnown, aboutUnknown] = row;
    const config = (chat) => ({
      bindings: [{ ...chat.binding, users: '*', except: [groupOf(chat), `group:${unknown}`] }],
    });
    const s = await startBot(platform, { config, start: false });
    const about = async (name) =>
      (await checkMessengers(await configOf(s))).find(({ subject }) => subject.endsWith(name));
    expect((await about(`:${s.server.group}`)).message).toMatch(aboutKnown);
    s.server.scopes?.add('usergroups:read');
    expect((await about(`:${unknown}`)).message).toMatch(aboutUnknown);
    expect((await about(`users of ${s.binding.chat}`))?.message.includes('guests')).toBe(
      platform === 'slack' || undefined,
    );
  });
});
