import { readdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { expect } from 'vitest';
import { examine } from '../../../apps/cli/doctor/examine.js';
import { checkSandbox } from '../../../apps/cli/doctor/tools.js';
import { startJev } from '../../fakes/jev.js';
import { MODEL_KEY, PLATFORMS, test } from '../../support/bot.js';
import { createEmptyDatabase, query } from '../../support/postgres.js';
import { freePort, startRedis } from '../../support/redis.js';

const SEND_MESSAGES = String(1 << 11);
const findingsOf = (s, env = {}, role?) => examine({ cwd: s.dir, env: { ...s.env, ...env } }, role);
const troubles = async (...args) =>
  (await findingsOf(...args))
    .filter(({ status }) => status !== 'ok')
    .map(({ status, subject, message }) => `${status} ${subject}: ${message}`);

test.for(PLATFORMS)('beside a running %s bot it finds nothing, and only reads', async (platform, { startBot }) => {
  const s = await startBot(platform);
  const place = s.open('Hello');
  await s.sees(place, 'answer1');
  await s.settled();
  const before = s.server.calls.length;
  const findings = await findingsOf(s);
  expect(findings.filter(({ status }) => status !== 'ok')).toEqual([]);
  expect(findings.map(({ subject }) => subject)).toEqual(
    expect.arrayContaining(['version', 'migrations', 'main model', 'judge', 'sandbox', `review chat ${s.review.chat}`]),
  );
  const reads = /^(get(?!Updates)|auth\.test|apps\.connections\.open|conversations\.)/;
  // The bot itself may still be taking down its busy sign.
  const isBots = /^(agents|reactions)\./;
  const methods = s.server.calls.slice(before).map(({ method }) => method);
  expect(methods.filter((method) => !reads.test(method) && !isBots.test(method))).toEqual([]);
  s.say(place, 'Again');
  await s.sees(place, 'answer3');
  expect(s.bot.log()).not.toContain('Connection lost');
});

const refuse = (method, fault) => (server) => server.inject({ method, times: Infinity, ...fault });

test.for([
  ['slack', 'a missing scope', ({ scopes }) => scopes.delete('files:write'), /lacks files:write\. Add/],
  ['slack', 'a revoked token', refuse('auth.test', { error: 'token_revoked' }), /Set SLACK_BOT_TOKEN/],
  ['slack', 'a bad app token', refuse('apps.connections.open', { error: 'invalid_auth' }), /Set SLACK_APP_TOKEN/],
  ['slack', 'an outage', refuse('auth.test', { status: 503 }), /Try again/],
  [
    'slack',
    'a channel without the bot',
    refuse('conversations.history', { error: 'not_in_channel', when: ({ channel }) => channel.endsWith('2') }),
    /review chat.*\/invite/,
  ],
  ['discord', 'a revoked token', ({ portal }) => (portal.tokenRevoked = true), /set DISCORD_BOT_TOKEN/],
  ['discord', 'a missing intent', ({ portal }) => (portal.messageContent = false), /Privileged Gateway Intents/],
  [
    'discord',
    'an endpoint',
    ({ portal }) => (portal.interactionsUrl = 'https://example.com'),
    /Clear the Interactions/,
  ],
  [
    'discord',
    'a muted channel',
    (d) => d.overwrite(d.channels[1], { id: d.guild, allow: '0', deny: SEND_MESSAGES }),
    /review chat.*lacks Send Messages\. Allow/,
  ],
  ['telegram', 'a revoked token', (server) => server.revokeToken(), /Set TELEGRAM_BOT_TOKEN/],
  ['telegram', 'a webhook', ({ settings }) => (settings.webhook = 'https://example.com'), /deleteWebhook/],
  ['telegram', 'a group without the bot', ({ settings }) => (settings.status = 'left'), /review chat.*Add it/],
  ['telegram', 'a muted group', ({ settings }) => (settings.membersMayPost = false), /Let it send messages/],
])('%s: %s fails, with its fix', async ([platform, , sabotage, fix], { startBot }) => {
  const s = await startBot(platform, { start: false });
  sabotage(s.server);
  expect(await troubles(s, {}, 'gateway')).toEqual([expect.stringMatching(new RegExp(`^failed .*${fix.source}`))]);
});

test("a Discord role's overwrite wins over that of @everyone", async ({ startBot }) => {
  const s = await startBot('discord', { start: false });
  const { channels, guild, bot, overwrite } = s.server;
  overwrite(
    channels[1],
    { id: bot.role, allow: SEND_MESSAGES, deny: '0' },
    { id: guild, allow: '0', deny: SEND_MESSAGES },
  );
  expect(await troubles(s, {}, 'gateway')).toEqual([]);
});

test('privacy mode fails a bound group, unless the bot is an administrator', async ({ startBot }) => {
  const s = await startBot('telegram', { start: false, config: { bindings: { chat: 'telegram:-1001', users: '*' } } });
  s.server.settings.privacyMode = true;
  expect(await troubles(s, {}, 'gateway')).toEqual([expect.stringMatching(/^failed bound chat.*\/setprivacy/)]);
  s.server.settings.status = 'administrator';
  expect(await troubles(s, {}, 'gateway')).toEqual([]);
});

test('a bot that is listed on Telegram brings a reminder of what Telegram needs', async ({ startBot }) => {
  const bindings = { chat: 'telegram:-1001', bots: [7_000_000_002] };
  const s = await startBot('telegram', { start: false, config: { bindings } });
  expect(await troubles(s, {}, 'gateway')).toEqual([expect.stringMatching(/^warning .*Bot-to-Bot Communication Mode/)]);
});

test('the chats of schedules and of sendTo are checked', async ({ startBot }) => {
  const config = {
    schedules: { digest: { chat: 'slack:C0123', prompt: 'Sum up', every: '1d' } },
    agents: { default: { sendTo: 'telegram:-1009' } },
  };
  const s = await startBot('telegram', { start: false, config });
  s.server.inject({
    method: 'getChat',
    status: 400,
    description: 'chat not found',
    when: ({ chat_id }) => chat_id === '-1009',
  });
  expect(await troubles(s, {}, 'gateway')).toEqual([
    expect.stringMatching(/^failed sendTo chat telegram:-1009: /),
    expect.stringMatching(/^failed schedule chat slack:C0123: .*SLACK_BOT_TOKEN/),
  ]);
});

test('models, the judge, MCP servers, skills and hooks each report their own trouble', async ({ startBot }) => {
  const server = { command: process.execPath, effect: 'read' };
  const s = await startBot('telegram', {
    start: false,
    main: () => ({ status: 401, message: `bad key ${MODEL_KEY}` }),
    judge: () => ({ text: 'Looks fine to me' }),
    files: { 'hooks.mjs': 'export default { Stpo() {} }', 'skills/a/SKILL.md': 'No header' },
    config: {
      hooks: 'hooks.mjs',
      mcp: { good: { ...server, args: resolve('test/tools/mcp/stdio-server.js') }, bad: { ...server, args: 'no.js' } },
    },
  });
  expect(await troubles(s, {}, 'worker')).toEqual([
    expect.stringMatching(/^failed main model: .*bad key \[redacted\]\. Set ANTHROPIC_API_KEY/),
    expect.stringMatching(/^failed judge: .*would hold every answer.*models\.judge/),
    expect.stringMatching(/^failed MCP server bad: .*Check mcp\.bad/s),
    expect.stringMatching(/^warning skills of default: .*must start with a name/),
    expect.stringMatching(/^failed hooks: .*Did you mean Stop/),
  ]);
});

test.for([
  ['passes a right answer', 'supported', {}, undefined],
  ['fails a right answer', 'contradicted', {}, /^warning judge: typesafe.*plainly right/],
  ['refuses its key', { status: 401 }, {}, /^failed judge: .*TYPESAFE_API_KEY/],
  ['has no key', 'supported', { TYPESAFE_API_KEY: '' }, /^warning Jev: .*Set TYPESAFE_API_KEY/],
])('Jev %s', async ([, reply, env, trouble], { startBot, onTestFinished }) => {
  const jev = await startJev(() => reply);
  onTestFinished(jev.close);
  const s = await startBot('telegram', { start: false, config: { verify: { engine: 'jev' } }, env: jev.env });
  expect(await troubles(s, env, 'worker')).toEqual(trouble ? [expect.stringMatching(trouble)] : []);
});

test('a missing sandbox fails only where an agent has the shell', async () => {
  const check = (allow) => checkSandbox({ agents: { a: { tools: { allow, ask: [], deny: [] } } } }, async () => {});
  expect(await check(['*'])).toMatchObject([{ status: 'ok' }]);
  expect(await check(['run_bash'])).toMatchObject([{ status: 'failed', message: expect.stringMatching(/run_bash/) }]);
});

test('a database is read and never migrated', async ({ startBot }) => {
  const s = await startBot('telegram', { start: false });
  const DATABASE_URL = await createEmptyDatabase();
  expect(await troubles(s, { DATABASE_URL }, 'gateway')).toEqual([
    expect.stringMatching(/^warning migrations.*Start Agate/),
  ]);
  expect(await query(DATABASE_URL, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);

  await s.sql("UPDATE _prisma_migrations SET migration_name = migration_name || '_newer'");
  expect(await troubles(s, {}, 'gateway')).toEqual([expect.stringMatching(/^failed migrations.*Upgrade Agate/)]);
});

test('Postgres and Redis are reached, or the variable to check is named', async ({ startBot, onTestFinished }) => {
  const s = await startBot('telegram', { start: false });
  const redis = await startRedis();
  onTestFinished(redis.stop);
  expect(await troubles(s, { REDIS_URL: redis.url }, 'gateway')).toEqual([]);
  const closed = `127.0.0.1:${await freePort()}`;
  expect(
    await troubles(s, { DATABASE_URL: `postgres://a@${closed}/a`, REDIS_URL: `redis://${closed}` }, 'gateway'),
  ).toEqual([
    expect.stringMatching(/^failed Postgres: .*ECONNREFUSED.*DATABASE_URL/),
    expect.stringMatching(/^failed Redis: .*ECONNREFUSED.*REDIS_URL/),
  ]);
});

test('the command creates no cluster, and its exit code and JSON say whether a check failed', async ({ startBot }) => {
  const s = await startBot('telegram', { start: false, privateCluster: true });
  expect(await s.cli('doctor')).toMatchObject({ code: 0, stdout: expect.stringContaining('No check failed.') });
  expect(await readdir(s.dir)).toEqual(['agate.yaml']);

  await s.write('agate.yaml', '\nbindigns: []');
  const { code, stdout } = await s.cli('doctor', '--json');
  const message = expect.stringMatching(/agate\.yaml:2.*Did you mean "bindings"/);
  expect([code, JSON.parse(stdout)]).toEqual([
    1,
    { ok: false, findings: [{ subject: 'config', status: 'failed', message }] },
  ]);
});
