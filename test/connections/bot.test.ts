import { expect } from 'vitest';
import { promptOf, test } from '../support/bot.js';
import { oauthServer } from './harness.js';

/** Makes three calls, and then says that it is done without repeating their results. */
const usesTracker = (request, n) =>
  request.messages.at(-1).role === 'tool'
    ? { text: `done${n}` }
    : { toolCalls: ['whoami', 'echo', 'close_issue'].map((tool) => ({ name: `tracker__${tool}`, input: {} })) };

async function startWith(startBot, platform, { auth = 'oauth-per-user', more = {}, ...options } = {}) {
  const fake = await oauthServer({ listsToStrangers: auth === 'oauth-per-user' });
  const tracker = {
    url: fake.url,
    effect: 'read',
    tools: { close_issue: { effect: 'mutate' } },
    auth,
    scopes: 'read write',
  };
  const config = { mcp: { tracker }, agents: { default: { tools: { allow: ['tracker__*'] } } }, ...more };
  const s = await startBot(platform, { main: usesTracker, config, ...options });

  /** Signs in at the link in a message, and gives the code that the console then shows. */
  async function codeFor(message, account) {
    const [link] = /http:[^"\s]+\/authorize\?[^"\s)>|]+/.exec(JSON.stringify(message).replaceAll('&amp;', '&'));
    const { pathname, search } = new URL(await fake.approve(link, account));
    // A restarted console has another port here.
    const [{ url }] = await s.sql('SELECT url FROM console_address ORDER BY started_at DESC');
    return /<code>(\d{8})</.exec(await (await fetch(url + pathname + search)).text())[1];
  }
  const leaksIn = (...things) => fake.issued.filter((token) => JSON.stringify(things).includes(token));
  return Object.assign(s, { fake, codeFor, leaksIn });
}

test.for(['slack', 'discord'])(
  'on %s, two people in a thread each use their own account',
  async (platform, { startBot }) => {
    const s = await startWith(startBot, platform);
    const { asker, reviewer } = s.people;
    const links = () =>
      s.server.messages().filter(({ buttons }) => buttons.some(({ label }) => label === 'Enter the code'));
    async function signIn(user, account, nth) {
      const message = await s.until(() => links()[nth]);
      const text = await s.codeFor(message, account);
      s.press(message, 'Enter the code', user);
      await s.until(() => s.server.modal(user));
      s.server.submitModal({ user, text });
    }

    const thread = s.open('who am I?');
    await s.sees(thread, 'sent you a link in a direct message');
    await s.until(async () => (await s.sql(`SELECT FROM turn WHERE waiting_for = 'sign_in'`)).length > 0);
    await signIn(asker, 'first', 0);
    await s.sees(thread, 'done2');
    s.server.say({ user: reviewer, thread, text: 'and I?', mention: true });
    await signIn(reviewer, 'second', 1);
    await s.sees(thread, 'done4');

    expect(s.fake.calls.map(({ account }) => account)).toEqual([...Array(3).fill('first'), ...Array(3).fill('second')]);
    for (const request of [s.asked('main').at(-1), s.asked('judge').at(-1)]) {
      expect(promptOf(request)).toContain('You are second.');
      expect(promptOf(request)).not.toContain('You are first.');
    }
    expect(JSON.stringify(s.server.messages(s.binding.chat.split(':')[1]))).not.toContain('/authorize');
    expect(s.leaksIn(s.model.requests, s.bot.log(), s.server.messages(), await s.events())).toEqual([]);

    s.server.command({
      user: reviewer,
      ...(platform === 'slack' ? { name: 'agate', subcommand: 'disconnect' } : { name: 'disconnect' }),
      text: 'tracker',
    });
    await s.until(() => s.server.messages().some(({ text }) => text.includes('You are disconnected from tracker')));
    expect(await s.sql('SELECT owner FROM credential')).toEqual([{ owner: `${platform}:${asker}` }]);
  },
);

test('a wait survives a crash and a DM that cannot be sent, and erasing the person ends their sign-in', async ({
  startBot,
}) => {
  const [userId, chatId] = [100_001, -1_000_700];
  const more = { bindings: [{ chat: `telegram:${chatId}`, users: [userId] }] };
  const s = await startWith(startBot, 'telegram', { process: true, more });
  const description = "Forbidden: bot can't initiate conversation with a user";
  s.server.inject({
    method: 'sendMessage',
    when: ({ chat_id }) => Number(chat_id) === userId,
    status: 403,
    description,
  });
  s.server.pushMessage({ userId, chatId, text: '/ask who am I?' });
  await s.sees(chatId, 'did not reach you');
  await s.until(
    async () => (await s.sql('SELECT FROM session WHERE line IS NOT NULL AND lease_until IS NULL')).length > 0,
  );
  s.server.pressButton({
    userId,
    chatId,
    messageId: s.shown(chatId).find(({ buttons }) => buttons.length > 0).id,
    label: 'Send a new link',
  });
  const message = await s.until(() => s.shown(userId)[0]);

  await s.restart('kill');
  await s.until(() => s.bot.log().includes('Agate is running'));
  const text = await s.codeFor(message, 'first');
  s.server.pressButton({ userId, messageId: message.id, label: 'Enter the code' });
  const form = await s.until(() => s.shown(userId).find(({ forcesReply }) => forcesReply));
  s.server.pushMessage({ userId, replyTo: form.id, text });
  await s.sees(chatId, 'done2');
  expect(s.fake.calls).toHaveLength(3);

  const { stdout } = await s.cli('data', 'export', `telegram:${userId}`);
  expect(JSON.parse(stdout).signIns).toMatchObject([{ server: 'tracker' }]);
  expect(s.leaksIn(stdout)).toEqual([]);
  await s.cli('data', 'erase', `telegram:${userId}`, '--yes');
  expect(await s.sql('SELECT FROM credential')).toEqual([]);
  expect(s.fake.grants).toMatchObject([{ isRevoked: true }]);
});

test('agate connect signs a running bot in, and doctor says when that is needed', async ({ startBot }) => {
  const s = await startWith(startBot, 'telegram', { auth: 'oauth' });
  expect((await s.cli('doctor')).stdout).toMatch(/not signed in to tracker\.\s.*agate\s+connect\s+tracker/s);
  const connecting = s.spawn(['connect', 'Tracker', '--port', '0']);
  const [link] = await s.until(() => /http\S+\/authorize\S+(?=\n)/.exec(connecting.log()));
  await fetch(await s.fake.approve(link, 'ops'));
  expect(await connecting.exited).toEqual([0, null]);

  await s.until(async () => (await s.sql('SELECT FROM found_tools')).length > 0);
  await s.sees(s.open('who are we?'), 'done');
  expect(promptOf(s.asked('main').at(-1))).toContain('You are ops.');
  expect(JSON.parse((await s.cli('connect', '--json')).stdout)).toMatchObject([{ owner: 'installation' }]);
  expect((await s.cli('connect', 'tracker', '--disconnect')).stdout).toContain('revoked and deleted');
});
