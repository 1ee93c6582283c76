import { expect, onTestFinished } from 'vitest';
import { createBoot } from '../../apps/cli/boot.js';
import { checkCompanySignIn } from '../../apps/cli/doctor/company-sign-in.js';
import { startRoles } from '../../apps/cli/serve.js';
import { everything } from '../data/everything.js';
import { CLIENT_SECRET, startCompany } from '../fakes/company.js';
import { FINAL_FAIL, test } from '../support/bot.js';
import { askForLink, openReviews } from './visitor.js';

const URL_OF_CONSOLE = 'https://agate.example.test';
const CALLBACK = `${URL_OF_CONSOLE}/sign-in/callback`;
const OPERATOR = { sub: 'one', name: 'On Call', email: 'Ops@Example.org', email_verified: true };
const REVIEWER = { sub: 'two', name: 'Help Desk' };

/** A browser behind a proxy, which hands each request for the console to the next of its processes. */
function browser(consoles, cookies = new Map()) {
  let requests = 0;
  async function send(address, form?) {
    const url = new URL(address, URL_OF_CONSOLE);
    const isOurs = url.origin === URL_OF_CONSOLE;
    const response = await fetch(isOurs ? consoles[requests++ % consoles.length] + url.pathname + url.search : url, {
      redirect: 'manual',
      headers: { cookie: [...cookies].map((each) => each.join('=')).join('; '), origin: URL_OF_CONSOLE },
      ...(form && { method: 'POST', body: new URLSearchParams(form) }),
    });
    for (const [, name, value] of response.headers.getSetCookie().map((each) => /^([^=]+)=([^;]*)/.exec(each)))
      cookies.set(name, value);
    const next = response.headers.get('location') ?? response.headers.get('refresh')?.replace('0; url=', '');
    return { status: response.status, text: await response.text(), next: next && new URL(next, url).href };
  }
  /** Goes to the provider, and returns the address to which that sends the browser back. */
  async function leave(path = '/sign-in/company', form?) {
    let { next } = await send(path, form);
    while (!next.startsWith(CALLBACK)) ({ next } = await send(next));
    return next;
  }
  return {
    send,
    leave,
    cookies,
    signIn: async () => send(await leave()),
    tie: async () => send(await leave('/account/tie', {})),
    useLink: async (link) => send('/sign-in', { token: new URL(await link).searchParams.get('token') }),
    status: async (path) => (await send(path)).status,
  };
}

/** Agate is started while the provider is down. Each of `fleet` is the roles of one process. */
async function start(startBot, { fleet = [{ gateway: true, worker: true }], selfApprove = true } = {}) {
  const company = await startCompany(CALLBACK);
  onTestFinished(company.close);
  const oidc = { issuer: company.issuer, clientId: 'agate', secretEnv: 'OIDC_SECRET', operators: ['OPS@example.org'] };
  const s = await startBot('telegram', {
    start: false,
    judge: () => FINAL_FAIL,
    env: { OIDC_SECRET: CLIENT_SECRET },
    config: ({ review }) => ({
      bindings: [{ chat: 'telegram:dm', users: '*' }],
      review: { ...review, selfApprove },
      console: { port: 0, url: URL_OF_CONSOLE, oidc },
    }),
  });
  company.down = true;
  const [boots, lines] = [[], []];
  for (const roles of fleet) {
    boots.push(await createBoot({ cwd: s.dir, env: s.env, logTo: { write: (line) => lines.push(line) } }));
    s.cleanUpFirst(boots.at(-1).close);
    await startRoles(boots.at(-1), roles);
  }
  await s.until(s.server.connected);
  Object.assign(company, { down: false, user: OPERATOR });
  const consoles = (await s.sql('SELECT url FROM console_address')).map(({ url }) => url);
  const log = () => lines.join('');
  return { s, company, config: boots[0].config, log, open: (cookies?) => browser(consoles, cookies) };
}

test('an operator signs in across a fleet, comes to the page they asked for, and decides under their name', async ({
  startBot,
}) => {
  const { s, company, log, open } = await start(startBot, { fleet: [{ gateway: true }, { worker: true }] });
  s.open('hello');
  const [{ id }] = await openReviews(s);
  const person = open();
  expect((await person.send(`/reviews/${id}`)).text).toContain(`href="${URL_OF_CONSOLE}/sign-in/company"`);
  expect((await person.signIn()).next).toBe(`${URL_OF_CONSOLE}/reviews/${id}`);
  expect(await person.status('/agents')).toBe(200);
  await person.send(`/reviews/${id}`, { action: 'approve' });
  await s.deskShows('Approved by On Call (oidc:ops@example.org)');

  const traces = (await everything(s)) + log();
  for (const secret of [CLIENT_SECRET, ...company.tokens, person.cookies.get('agate_console')])
    expect(traces).not.toContain(secret);
  expect(JSON.parse((await s.cli('data', 'export', 'oidc:Ops@example.org')).stdout).decisions).toHaveLength(1);

  const copy = open(new Map(person.cookies));
  await person.send('/sign-out', {});
  expect(await copy.status('/')).toBe(401);
});

test('a wrong token, an unverified email and someone who is not listed are refused, with the cause', async ({
  startBot,
}) => {
  const { s, company, open } = await start(startBot);
  for (const [given, status, why] of [
    [{ idToken: { iss: 'https://other.example.test' } }, 401, '(issuer) claim'],
    [{ idToken: { aud: 'another-client' } }, 401, '(audience) claim'],
    [{ idToken: { nonce: 'of another attempt' } }, 401, 'nonce'],
    [{ idToken: { exp: 1 } }, 401, 'expiration'],
    [{ user: { ...OPERATOR, email_verified: false } }, 403, 'has not verified Ops@Example.org'],
    [{ user: { ...OPERATOR, email_verified: undefined } }, 403, 'xms_edov'],
    [{ user: { ...OPERATOR, email: 'other@example.org' } }, 403, 'other@example.org is not listed'],
  ]) {
    Object.assign(company, { idToken: {}, user: OPERATOR }, given);
    expect(await open().signIn()).toMatchObject({ status, text: expect.stringContaining(why) });
  }
  expect(await s.sql('TABLE console_token')).toEqual([]);
});

test('a sign-in works once, in the browser that began it, and while the config lists the operator', async ({
  startBot,
}) => {
  const { company, config, open } = await start(startBot);
  const [person, other] = [open(), open()];
  company.down = true;
  expect(await person.send('/sign-in/company')).toMatchObject({
    status: 503,
    text: expect.stringContaining('!console'),
  });
  company.down = false;

  const { next: request } = await person.send('/sign-in/company');
  const callback = await person.leave(request);
  const copy = () => open(new Map(before));
  const before = new Map(person.cookies);
  await other.leave();
  expect([await open().status(callback), await other.status(callback)]).toEqual([401, 401]);
  expect(await person.status(callback)).toBe(303);
  expect([await person.status(callback), await copy().status(callback)]).toEqual([401, 401]);
  // Even a new code does not revive the attempt.
  const again = await copy().send(await open().leave(request));
  expect(again).toMatchObject({ status: 401, text: expect.stringContaining('works once') });

  const { oidc } = config.console;
  for (const [now, status] of [
    [{ ...oidc, operators: [] }, 401],
    [{ ...oidc, issuer: 'https://other.example.test/' }, 401],
    [undefined, 401],
    [oidc, 200],
  ]) {
    config.console = { ...config.console, oidc: now };
    expect(await person.status('/')).toBe(status);
  }
});

test('a reviewer ties their company account, signs in with it while they have a seat, and unties it', async ({
  startBot,
}) => {
  const { s, company, config, open } = await start(startBot);
  const account = `telegram:${s.people.reviewer}`;
  company.user = REVIEWER;
  const [linked, later, colleague] = [open(), open(), open()];
  await linked.useLink(askForLink(s));
  expect(await linked.signIn()).toMatchObject({ status: 403, text: expect.stringContaining('under Account') });
  expect(await s.sql('TABLE tie')).toEqual([]);

  // An attempt that was begun under another sign-in ties nothing.
  await colleague.useLink(askForLink(s, s.people.asker));
  const planted = await colleague.leave('/account/tie', {});
  linked.cookies.set('agate_attempt', colleague.cookies.get('agate_attempt'));
  expect(await linked.status(planted)).toBe(401);

  expect((await linked.tie()).next).toBe(`${URL_OF_CONSOLE}/account`);
  expect((await linked.send('/account')).text).toContain('Help Desk');
  expect((await colleague.tie()).status).toBe(409);
  expect((await colleague.send('/account/untie', { account })).status).toBe(404);

  expect((await later.signIn()).next).toBe(`${URL_OF_CONSOLE}/reviews`);
  expect((await later.send('/reviews')).text).toContain(`data-viewer="${account}"`);
  expect([await later.status('/agents'), (await later.send('/account/tie', {})).status]).toEqual([403, 403]);
  const { review } = config;
  config.review = { ...review, desk: { ...review.desk, reviewers: [] } };
  expect([await later.status('/reviews'), (await open().signIn()).status]).toEqual([401, 403]);
  config.review = review;

  await linked.send('/account/untie', { account });
  expect([await later.status('/reviews'), await linked.status('/reviews')]).toEqual([401, 200]);
});

test('an operator cannot approve what their tied chat account asked for, and erasing it removes the tie', async ({
  startBot,
}) => {
  const { s, open } = await start(startBot, { selfApprove: false });
  const account = `telegram:${s.people.reviewer}`;
  const [linked, operator] = [open(), open()];
  await linked.useLink(askForLink(s));
  await linked.tie();
  await operator.signIn();
  s.open('my own question', s.people.reviewer);
  const [{ id }] = await openReviews(s);
  const refused = await operator.send(`/reviews/${id}`, { action: 'approve' });
  expect(refused).toMatchObject({ status: 409, text: expect.stringContaining('You asked for this') });
  expect((await operator.send(`/reviews/${id}`, { action: 'reject' })).status).toBe(303);

  const { ties } = JSON.parse((await s.cli('data', 'export', account)).stdout);
  expect(ties).toMatchObject([{ identity: { subject: 'one', email: 'ops@example.org' } }]);
  expect((await s.cli('data', 'erase', account, '--yes')).code).toBe(0);
  expect([await s.sql('TABLE tie'), await operator.status('/')]).toEqual([[], 401]);
  await linked.tie();
  expect((await s.cli('data', 'erase', 'oidc:ops@example.org', '--yes')).code).toBe(0);
  expect(await s.sql('TABLE tie')).toEqual([]);
});

test.for([
  ['a provider that works', {}, 'ok', 'answers as an OpenID provider'],
  ['one that is down', { down: true }, 'failed', 'HTTP 503'],
  ['another issuer', { discovery: { issuer: 'https://other.example.test' } }, 'failed', 'calls itself https://other'],
  ['plain HTTP elsewhere', { discovery: { token_endpoint: 'http://id.example.test/t' } }, 'failed', 'token_endpoint'],
  ['no secret', { secret: undefined }, 'failed', 'OIDC_SECRET is not set'],
])('doctor, given %s', async ([, given, status, why]) => {
  const company = Object.assign(await startCompany(CALLBACK), { secret: CLIENT_SECRET }, given);
  onTestFinished(company.close);
  const oidc = { issuer: `${company.issuer}/`, clientId: 'agate', secretEnv: 'OIDC_SECRET', secret: company.secret };
  expect(await checkCompanySignIn({ console: { url: URL_OF_CONSOLE, oidc } })).toMatchObject([
    { status, message: expect.stringContaining(why) },
    { status: 'ok', message: expect.stringContaining(CALLBACK) },
  ]);
});
