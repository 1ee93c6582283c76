import { expect } from 'vitest';
import { FINAL_FAIL, promptOf, test } from '../support/bot.js';
import { askForLink, consoleOf, linkIn, openReviews, operatorLink, signedIn, visitor } from './visitor.js';

const PAGES = ['/', '/reviews', '/reviews/abc', '/sessions', '/sessions/abc', '/schedules', '/agents', '/judges'];

test('every page needs a sign-in, and a link gives exactly one, however often it is opened first', async ({
  startBot,
}) => {
  const s = await startBot();
  const [first, second] = [visitor(consoleOf(s.bot)), visitor(consoleOf(s.bot))];
  for (const path of PAGES) expect((await first.get(path)).status, path).toBe(401);

  const link = await askForLink(s);
  const token = new URL(link).searchParams.get('token');
  for (const _ of [1, 2]) expect((await first.get(link)).status).toBe(200);
  expect((await first.get('/', { cookie: `agate_console=${token}` })).status).toBe(401);

  const tries = await Promise.all([first.signIn(link), second.signIn(link)]);
  expect(tries.map(({ status }) => status).sort()).toEqual([303, 401]);
  const won = tries.findIndex(({ status }) => status === 303);
  const [winner, [setCookie]] = [[first, second][won], tries[won].headers['set-cookie']];
  expect(setCookie).toMatch(/HttpOnly; SameSite=Lax/);
  expect((await winner.get('/')).status).toBe(200);

  const cookie = setCookie.split(';')[0];
  expect(JSON.stringify([await s.sql('SELECT * FROM console_token'), s.bot.log()])).not.toContain(cookie.split('=')[1]);
  await winner.post('/sign-out');
  expect((await winner.get('/', { cookie })).status).toBe(401);
});

test('links and sign-ins expire, and the operator can end them all', async ({ startBot }) => {
  const s = await startBot();
  const [person, unused] = [await signedIn(s, askForLink(s)), await askForLink(s)];
  await s.sql("UPDATE console_token SET expires_at = now() - interval '1 second'");
  expect([(await person.get('/')).status, (await person.signIn(unused)).status]).toEqual([401, 401]);

  expect((await person.signIn(await askForLink(s))).status).toBe(303);
  await s.cli('console', '--sign-out-all');
  expect((await person.get('/')).status).toBe(401);

  const edit = (headers) => person.post('/reviews/abc', { action: 'edit', input: 'my <b>words' }, headers);
  expect(await edit()).toMatchObject({ status: 401, text: expect.stringContaining('my &lt;b&gt;words') });
  for (const type of ['application/x-www-form-urlencoded', 'application/x-www-form-urlencoded2', 'text/plain'])
    expect((await edit({ origin: 'http://elsewhere.test', 'content-type': type })).text).not.toContain('words');
});

test.for(['slack', 'discord'])(
  'on %s, a link goes to a DM with no binding, and never to a channel',
  async (platform, { startBot }) => {
    const s = await startBot(platform);
    const user = s.people.reviewer;
    const said = s.server.say({ user, channel: s.server.channels[0], text: '!console' });
    await s.until(() =>
      [...s.texts(said.thread), ...s.texts(said.channel)].some((text) => text.includes('direct message')),
    );
    expect(await s.sql('SELECT FROM console_token')).toEqual([]);

    const { channel } = s.server.say({ user, dm: true, text: '!Console' });
    const link = linkIn(await s.sees(channel, 'token='));
    expect((await (await signedIn(s, link)).get('/reviews')).status).toBe(200);
    expect(s.asked('main')).toEqual([]);
  },
);

test('only a reviewer gets a link, only so many, and a model never sees one', async ({ startBot }) => {
  const s = await startBot('telegram', {
    config: ({ review, people }) => ({ review: { ...review, reviewers: [people.reviewer] } }),
  });
  await s.sees(s.open('!console'), 'for listed reviewers');
  await s.sees(s.open('!console', s.people.stranger), String(s.people.stranger));
  expect(await s.sql('SELECT FROM console_token')).toEqual([]);

  const link = await askForLink(s);
  await s.sees(s.open(`what is ${link}`, s.people.reviewer), 'answer1');
  expect(promptOf(s.asked('main')[0])).toContain('token=[redacted]');

  await s.sql("UPDATE tally SET count = 10 WHERE key LIKE 'console:%'");
  await s.sees(s.open('!console', s.people.reviewer), 'over 10 links');
  expect(await s.sql('SELECT FROM console_token')).toHaveLength(1);
});

test('a foreign host, a form from another site and an oversized form are refused', async ({ startBot }) => {
  const s = await startBot('telegram', { judge: () => FINAL_FAIL });
  s.open('hello');
  const [{ id }] = await openReviews(s);
  const person = await signedIn(s, askForLink(s));
  const host = { host: 'elsewhere.test' };
  expect((await person.get('/', host)).status).toBe(421);
  for (const path of ['/healthz', '/readyz', '/metrics']) expect((await person.get(path, host)).status).toBe(200);

  for (const origin of ['http://elsewhere.test', 'http://127.0.0.1:1', 'null', ''])
    expect((await person.post(`/reviews/${id}`, { action: 'approve' }, { origin })).status, origin).toBe(403);
  expect((await person.post(`/reviews/${id}`, { action: 'allow' })).status).toBe(400);
  expect((await person.post(`/reviews/${id}`, {}, { 'content-length': '1000001', connection: 'close' })).status).toBe(
    413,
  );
  expect(await s.events('decision')).toEqual([]);

  for (const path of ['/', '/nothing']) {
    const { headers } = await person.get(path);
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self'/);
    expect(headers['cache-control']).toBe('no-store');
  }
});

test('behind a proxy, links name console.url and the cookie is for HTTPS alone', async ({ startBot }) => {
  const url = 'https://agate.example.test';
  const s = await startBot('telegram', { config: { console: { port: 0, url: `${url}/` } } });
  const link = await askForLink(s);
  expect(new URL(link).origin).toBe(url);
  const proxied = { host: 'agate.example.test', origin: url };
  const person = visitor(consoleOf(s.bot));
  expect((await person.signIn(link, proxied)).headers['set-cookie'][0]).toContain('Secure');
  expect((await person.get('/', proxied)).status).toBe(200);

  await s.configure({ console: { url: `${url}/agate` } });
  expect(await s.cli('console')).toMatchObject({ code: 1, stderr: expect.stringMatching(/console\.url.*no path/) });
});

test("a reviewer sees and decides only what their desk covers under today's config", async ({ startBot }) => {
  const desks =
    (ownDesk) =>
    ({ people, review }) => ({
      bindings: [
        { chat: 'telegram:dm', users: [people.stranger], review: { chat: review.chat, reviewers: [ownDesk] } },
        { chat: 'telegram:dm', users: [people.asker] },
      ],
      review: { chat: review.chat, reviewers: [people.asker] },
    });
  const s = await startBot('telegram', {
    judge: () => FINAL_FAIL,
    config: (chat) => desks(chat.people.reviewer)(chat),
  });
  s.open('about salaries');
  const [theirs] = await openReviews(s);
  s.open('about lunch', s.people.stranger);
  const [, mine] = await openReviews(s, 2);
  const person = await signedIn(s, askForLink(s));

  for (const path of ['/reviews', '/sessions', '/sessions?q=about', `/reviews?decided=${theirs.id}`]) {
    const { text } = await person.get(path);
    expect([text.includes('about lunch'), text.includes('salaries')], path).toEqual([true, false]);
  }
  expect((await person.get('/')).text).toMatch(/Turns<\/dt><dd>1<.*Waiting for review<\/dt><dd>1</s);
  expect((await (await signedIn(s, operatorLink(s))).get('/')).text).toMatch(/Turns<\/dt><dd>2</);
  for (const path of [`/reviews/${theirs.id}`, `/sessions/${theirs.session_id}`])
    expect((await person.get(path)).status).toBe(404);
  for (const path of ['/agents', '/judges', '/audits', '/audits/a', '/audits/a/b'])
    expect((await person.get(path)).status).toBe(403);
  expect((await person.post(`/reviews/${theirs.id}`, { action: 'approve' })).status).toBe(404);

  const { headers } = await visitor(consoleOf(s.bot)).signIn(await askForLink(s));
  await s.restart('stop', () => s.configure(desks(s.people.asker)));
  const cookie = headers['set-cookie'][0].split(';')[0];
  expect((await visitor(consoleOf(s.bot)).post(`/reviews/${mine.id}`, { action: 'approve' }, { cookie })).status).toBe(
    401,
  );
  expect(await s.events('decision')).toEqual([]);
});

test('a link from the gateway opens the console of a worker, and the gateway shows the policy', async ({
  startBot,
}) => {
  const s = await startBot('telegram', {
    start: false,
    config: { agents: { default: { tools: { ask: ['write_file'] } } } },
  });
  const fleet = [s.spawn(['gateway'], { ANTHROPIC_API_KEY: '' }), s.spawn(['worker'])];
  const [gateway, worker] = await Promise.all(fleet.map(async (each) => visitor(await s.until(() => consoleOf(each)))));
  await worker.signIn(await askForLink(s));
  expect((await worker.get('/reviews')).status).toBe(200);
  expect((await worker.get('/assets/console.css')).headers['content-type']).toContain('text/css');
  await gateway.signIn(await operatorLink(s));
  expect((await gateway.get('/agents')).text).toContain('ask: write_file');
});
