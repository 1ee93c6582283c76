import { chromium } from 'playwright-core';
import { describe, expect, onTestFinished } from 'vitest';
import { isReturnPath } from '../../apps/console/return-path.js';
import { findProgram } from '../../libs/programs/find.js';
import { FINAL_FAIL, PLATFORMS, test } from '../support/bot.js';
import { askForLink, consoleOf, linkIn, openReviews, signedIn, visitor } from './visitor.js';

const executablePath = await findProgram('chromium');
const tokenOf = (link) => new URL(link).searchParams.get('token');

/** Everything that is stored of messages and sign-ins, and the log. */
const traces = async (s) =>
  JSON.stringify([
    await Promise.all(['outbox', 'inbox', 'console_token'].map((table) => s.sql(`TABLE ${table}`))),
    s.bot.log(),
  ]);

describe.skipIf(!executablePath)('in Chromium', () => {
  test('a double click on Sign in signs in, and leads to the item that was asked for', async ({ startBot }) => {
    const s = await startBot('telegram', { judge: () => FINAL_FAIL });
    s.open('hello');
    const [{ id }] = await openReviews(s);
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
    const browser = await chromium.launch({ executablePath, args });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const item = `${consoleOf(s.bot)}/reviews/${id}`;
    expect((await page.goto(item)).status()).toBe(401);
    await page.goto(await askForLink(s));

    // The first click reaches Agate, and the second comes before its response does.
    let first;
    const deliverOnly = async (route) => {
      const form = new URLSearchParams(route.request().postData());
      first = await visitor(consoleOf(s.bot)).post('/sign-in', form);
    };
    await page.route('**/sign-in', deliverOnly, { times: 1 });
    const { x, y } = await page.getByRole('button', { name: 'Sign in' }).boundingBox();
    await page.mouse.click(x + 10, y + 10);
    expect((await s.until(() => first)).status).toBe(303);
    await page.mouse.click(x + 10, y + 10);

    await s.until(() => page.url() === item);
    await page.getByRole('button', { name: 'Sign out' }).waitFor();
    expect(await s.sql('SELECT kind FROM console_token')).toEqual([{ kind: 'cookie' }]);
  });
});

test('a used link signs in again only the browser that used it, and only until it signs out', async ({ startBot }) => {
  const s = await startBot();
  const link = await askForLink(s);
  const open = async () => {
    const person = visitor(consoleOf(s.bot));
    const [, nonce] = /name="nonce" value="(\w+)"/.exec((await person.get(link)).text);
    const press = async (fields = {}) =>
      (await person.post('/sign-in', { token: tokenOf(link), nonce, ...fields })).status;
    return { ...person, press };
  };
  const [first, second] = [await open(), await open()];

  expect(await first.press({ nonce: '' })).toBe(400);
  expect(await Promise.all([first.press(), first.press()])).toEqual([303, 303]);
  expect([await second.press(), (await second.signIn(link)).status]).toEqual([401, 401]);
  await first.post('/sign-out');
  expect(await first.press()).toBe(401);
});

test.for([
  ['/reviews/abc', true],
  ['/sessions?q=a%20b&agent=x', true],
  ['/', false],
  ['/sign-in?token=abc', false],
  ['//elsewhere.test', false],
  ['/\\elsewhere.test', false],
  ['/\t/elsewhere.test', false],
  ['https://elsewhere.test/reviews', false],
  ['/reviews/\r\nSet-Cookie: a=b', false],
])('a sign-in may lead to %j: %s', ([path, expected]) => expect(isReturnPath(path)).toBe(expected));

test('a path that would not fit a cookie is not remembered', () => {
  expect(isReturnPath(`/sessions?q=${'a'.repeat(1000)}`)).toBe(false);
});

test("a sign-in leads neither to another site nor to what a page's script asked for", async ({ startBot }) => {
  const s = await startBot();
  const person = visitor(consoleOf(s.bot));
  expect((await person.get('/reviews/abc', { 'sec-fetch-dest': 'empty' })).headers['set-cookie']).toBeUndefined();
  const { headers } = await person.signIn(await askForLink(s), { cookie: 'agate_return=//elsewhere.test' });
  expect(headers.location).toBe('/reviews');
});

test.for(['slack', 'discord'])(
  "%s's own command gives a link that only its sender sees",
  async (platform, { startBot }) => {
    const s = await startBot(platform, {
      config: ({ review, people }) => ({ review: { ...review, reviewers: [people.reviewer] } }),
    });
    // No binding names the desk's channel.
    const channel = s.server.channels[1];
    const command = platform === 'slack' ? { name: 'agate', text: 'console' } : { name: 'console' };
    if (platform === 'discord') await s.until(() => s.server.commands().length > 0);
    const replyTo = (user) => {
      s.server.command({ user, channel, ...command });
      return s.until(() => s.server.messages(channel).find(({ visibleTo }) => visibleTo === user)?.text);
    };

    expect(await replyTo(s.people.asker)).toContain('for listed reviewers');
    const link = linkIn(await replyTo(s.people.reviewer));
    expect((await (await signedIn(s, link)).get('/reviews')).status).toBe(200);
    expect([s.desk(), s.asked('main')]).toEqual([[], []]);
    expect(await traces(s)).not.toContain(tokenOf(link));
  },
);

test("Telegram's own command gives a link in a DM alone, and no link is ever stored", async ({ startBot }) => {
  const group = -1_000_900;
  const s = await startBot('telegram', { config: { bindings: [{ chat: `telegram:${group}`, users: '*' }] } });
  const userId = s.people.reviewer;
  s.server.pushMessage({ userId, chatId: group, text: '/console' });
  expect(await s.sees(group, 'direct message')).not.toContain('token=');

  s.server.inject({ method: s.sendMethod, status: 502, description: 'Bad Gateway' });
  const link = linkIn(await s.sees(s.open('/console', userId), 'token='));
  await s.settled();
  expect(await traces(s)).not.toContain(tokenOf(link));
  expect((await (await signedIn(s, link)).get('/reviews')).status).toBe(200);
});

test.for(PLATFORMS)(
  'on %s, a card links to its item, before the decision and after',
  async (platform, { startBot }) => {
    const url = 'https://agate.example.test';
    const s = await startBot(platform, { judge: () => FINAL_FAIL, config: { console: { port: 0, url } } });
    s.open('hello');
    const [[{ id }], card] = await Promise.all([openReviews(s), s.card('Reject')]);
    expect(card.text).toContain(`${url}/reviews/${id}`);
    s.press(card, 'Reject');
    expect((await s.deskShows('Rejected by')).text).toContain(`${url}/reviews/${id}`);
  },
);
