import { expect, onTestFinished, test, vi } from 'vitest';
import { takeCallback } from '../../libs/connections/callback.js';
import { disconnectCommand } from '../../libs/connections/command.js';
import { connections } from '../../libs/connections/feature.js';
import { askForNewLink, enterCode } from '../../libs/connections/presses.js';
import { MAX_LINKS, MAX_TRIES } from '../../libs/connections/terms.js';
import { silentLog } from '../../libs/core/log.js';
import { OPERATOR, principalOf, webhookSender } from '../../libs/core/principal.js';
import { Parked } from '../../libs/core/waiting.js';
import { retain } from '../../libs/sessions/records/personal.js';
import { query } from '../support/postgres.js';
import { http } from '../tools/mcp/harness.js';
import { installation } from './harness.js';

const THREAD = { platform: 'slack', chat: 'C1', thread: '1.1' };
const askerOf = (person, address = THREAD) => ({ person, address, dm: false });
const [FIRST, SECOND] = ['U1', 'U2'].map((id) => ({ id, name: id }));

async function start() {
  const site = await installation({ perUser: true, listsToStrangers: true });
  const { fake, store, dataDir, url } = site;
  const config = {
    mcp: { tracker: http(fake, { auth: { perUser: true, scopes: [] } }) },
    state: { dataDir },
    console: { url: 'http://127.0.0.1:1' },
  };
  const services = { config, store, log: silentLog };
  const { epoch } = await store.prisma.session.create({ data: { id: 's', platform: 'slack', chat: 'C1' } });

  /** Each call of what it returns is one try of a turn at a tool. That gives `parked`, `ready`, or the refusal. */
  function turn(asker = askerOf(FIRST), mode = 'DAEMON', isQuiet = false, id = 't') {
    const context = {
      claim: { ...services, sessionId: 's', epoch, signal: new AbortController().signal },
      turn: { opening: { id, asker, principal: principalOf(asker) }, progress: {} },
      scope: { mode },
      conduct: { isQuiet },
    };
    return (tool = 'whoami') =>
      connections.beforeCall(context, { fullName: `tracker__${tool}` }).then(
        (refusal) => refusal ?? 'ready',
        (error) => (error instanceof Parked ? 'parked' : Promise.reject(error)),
      );
  }
  const links = async () =>
    (await query(url, `SELECT key, address, content FROM outbox WHERE content LIKE '%"link"%' ORDER BY id`)).map(
      ({ key, address, content }) => ({ id: key, to: JSON.parse(address), url: /"url":"(.*?)"/.exec(content)[1] }),
    );
  const visit = async (link, account) =>
    takeCallback(services, new URL(await fake.approve(link.url, account)).searchParams);
  const enter = async ({ id }, input, user = FIRST) =>
    (await enterCode(services, { address: THREAD, user, input }, id)).say;
  const renew = ({ id }, user = FIRST) => askForNewLink(services, { address: THREAD, user }, id);
  return { ...site, services, turn, links, visit, enter, renew };
}

test('calls side by side share one private link, and the code ends the wait', async () => {
  const { turn, links, visit, enter, fake, url } = await start();
  const call = turn();
  expect(await Promise.all([call(), call(), call()])).toEqual(['parked', 'parked', 'parked']);
  const [link, ...others] = await links();
  expect([link.to, others, fake.clients.size]).toEqual([{ platform: 'slack', chat: 'U1' }, [], 1]);
  expect(await enter(link, '12345678')).toContain('sign in first');

  const { code } = await visit(link, 'first');
  expect(await call()).toBe('parked');
  const stored = JSON.stringify(await query(url, 'SELECT * FROM sign_in'));
  expect([code, ...fake.issued].filter((secret) => stored.includes(secret))).toEqual([]);
  expect(await enter(link, ` ${code.slice(0, 4)} ${code.slice(4)}\n`)).toContain('You are signed in to tracker');
  expect(await query(url, 'SELECT wake_at <= now() AS woken FROM session')).toEqual([{ woken: true }]);
  expect([await call(), await turn(askerOf(SECOND))()]).toEqual(['ready', 'parked']);
});

test('a link that someone else opens binds nothing, and is used up', async () => {
  const { turn, links, visit, enter, renew, url } = await start();
  const call = turn();
  await call();
  const [link] = await links();
  const theirs = await visit(link, 'second');
  expect(theirs).toMatchObject({ kind: 'code', owner: 'slack:U1' });
  expect(await enter(link, theirs.code, SECOND)).toContain('for the person who has to sign in');
  expect((await renew(link, SECOND)).say).toContain('for the person who has to sign in');
  expect(await visit(link, 'first')).toEqual({ kind: 'spent' });

  for (let tries = 1; tries < MAX_TRIES; tries++) expect(await enter(link, 'wrong')).toContain('not the code');
  expect(await enter(link, '')).toContain('the last of 5 tries');
  expect(await enter(link, theirs.code)).toContain('This sign-in is over');
  expect(await query(url, 'SELECT FROM credential')).toEqual([]);
  expect([await call(), (await links()).length]).toEqual(['parked', 2]);
});

test('a link and a code expire, and a turn gives up after ten minutes', async () => {
  const { turn, links, visit, enter, url } = await start();
  const expire = () => query(url, `UPDATE sign_in SET expires_at = now() - interval '1 second'`);
  const call = turn();
  await call();
  await expire();
  expect(await visit((await links())[0], 'first')).toEqual({ kind: 'spent' });
  await call();
  const [, second] = await links();
  const { code } = await visit(second, 'first');
  await expire();
  expect(await enter(second, code)).toContain('This sign-in is over');

  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 600_000);
  onTestFinished(() => clock.mockRestore());
  expect(await call()).toContain('They did not within 10 minutes');
  expect(await links()).toHaveLength(2);
});

test('in a DM the link is the only message, and a later turn points back to it', async () => {
  const { turn, links, url } = await start();
  const asker = { person: FIRST, address: { platform: 'slack', chat: 'D1' }, dm: true };
  const senders = async () => (await query(url, 'SELECT turn_id FROM outbox ORDER BY id')).map((row) => row.turn_id);
  for (const id of ['one', 'one', 'two', 'two']) await turn(asker, 'DAEMON', false, id)();
  expect(await senders()).toEqual(['one', 'two']);
  expect(await links()).toMatchObject([{ to: asker.address }]);
});

test('new links are limited', async () => {
  const { turn, links, renew } = await start();
  const call = turn();
  for (let sent = 0; sent < MAX_LINKS; sent++) {
    await call();
    await renew((await links()).at(-1));
  }
  expect(await call()).toContain('have had 10 links');
});

test('only a person has credentials, and only one who is waiting gets a link', async () => {
  const { turn, links, signIn } = await start();
  await signIn('ops');
  expect(await turn(askerOf(OPERATOR), 'SCHEDULER')()).toContain("acts for the operator's schedule");
  expect(await turn(askerOf(webhookSender('alerts')))()).toContain('acts for a webhook');
  expect(await turn(askerOf({ id: 'bot:B1', name: 'B1' }))()).toContain('acts for a bot');
  expect(await turn(askerOf(FIRST), 'SCHEDULER')()).toContain('no link was sent');
  expect(await turn(askerOf(FIRST), 'DAEMON', true)()).toContain('no link was sent');
  expect(await turn(askerOf(FIRST, { platform: 'local', chat: 'x' }), 'REPL')()).toContain(
    'agate connect tracker --me',
  );
  expect(await links()).toEqual([]);
  await signIn('first', 'slack:U1');
  expect(await turn(askerOf(FIRST), 'SCHEDULER')()).toBe('ready');
});

test('a lacking scope brings a link for that tool alone, and a revoked grant one for any', async () => {
  const { turn, links, signIn, worker, fake } = await start();
  await signIn('first', 'slack:U1');
  const { say } = await worker();
  await expect(say('close_issue')).rejects.toThrow('they will be asked to sign in');
  expect([await turn()('whoami'), await turn()('close_issue')]).toEqual(['ready', 'parked']);
  expect(new URL((await links())[0].url).searchParams.get('scope')).toBe('read write');
  fake.revoke();
  await expect(say('whoami')).rejects.toThrow('run out or been revoked');
  expect(await turn()('whoami')).toBe('parked');
});

test("!disconnect lists and ends its sender's sign-ins, and nobody else's", async () => {
  const { services, signIn, fake, url } = await start();
  await signIn('first', 'slack:U1');
  await signIn('second', 'slack:U2');
  const say = (words) => disconnectCommand(services, { asker: askerOf(FIRST) }, words);
  for (const words of ['', 'other']) expect(await say(words)).toMatch(/^You are signed in to:\ntracker, since/);
  expect(await say(' Tracker ')).toBe('You are disconnected from tracker.');
  expect(await say('all')).toContain('not signed in to anything');
  expect(fake.grants.map(({ isRevoked }) => isRevoked)).toEqual([true, undefined]);
  expect(await query(url, 'SELECT owner FROM credential')).toEqual([{ owner: 'slack:U2' }]);
});

test('retention ends the old sign-ins of people with no stored turn', async () => {
  const { services, signIn, url } = await start();
  await signIn('ops');
  await signIn('first', 'slack:U1');
  await query(url, `UPDATE credential SET connected_at = now() - interval '2 days'`);
  await signIn('second', 'slack:U2');
  const stop = new AbortController();
  const done = retain({ ...services, config: { ...services.config, retention: 86_400_000 } }, stop.signal);
  const owners = async () => (await query(url, 'SELECT owner FROM credential ORDER BY 1')).map(({ owner }) => owner);
  await vi.waitFor(async () => expect(await owners()).toEqual(['installation', 'slack:U2']), 20_000);
  stop.abort();
  await done;
});
