import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder } from './folder.js';

test('an empty folder gives the defaults, under which nobody is heard and no tool is granted', async () => {
  const { cwd, load } = folder();
  const config = await load();
  expect(config).toMatchObject({
    bindings: [],
    review: { desk: undefined, expireAfterMs: 86_400_000 },
    verify: { engine: 'llm', provider: 'auto', maxRepairs: 2, timeoutMs: 120_000 },
    agents: { default: { tools: { allow: [], ask: [], deny: [] }, limits: { rounds: 30, seconds: 300, usd: 2 } } },
    console: { host: '127.0.0.1', port: 7450 },
    state: { dataDir: join(cwd, '.agate') },
  });
  expect(config.messengers).toEqual({});
});

test('a binding may list bots alone, by ids as people type them', async () => {
  const yaml = `bindings:
  - { chat: "discord:1234567890123456789", bots: 9876543210987654321 }
  - { chat: "slack:C0123", bots: [b0789, A0789, U0789] }
  - { chat: "telegram:-100123", bots: [7000000002, -1009876543210] }`;
  expect((await folder().load({ 'agate.yaml': yaml })).bindings).toMatchObject([
    { users: [], bots: ['9876543210987654321'] },
    { users: [], bots: ['B0789', 'A0789', 'U0789'] },
    { users: [], bots: ['7000000002', '-1009876543210'] },
  ]);
});

test('unquoted ids stay whole, and one item counts as a list', async () => {
  const { bindings, review } = await folder().load({
    'agate.yaml': `
bindings:
  - { chat: "discord:1234567890123456789", users: [9876543210987654321] }
  - { chat: "Slack:DM", users: u0123abcd }
review: { chat: "telegram:-1001234567890/7", reviewers: 100001, expireAfter: 90m }`,
  });
  expect(bindings).toMatchObject([
    { platform: 'discord', chat: '1234567890123456789', users: ['9876543210987654321'], agent: 'default' },
    { platform: 'slack', chat: 'dm', users: ['U0123ABCD'], agent: 'default' },
  ]);
  expect(review).toMatchObject({
    desk: { chat: { platform: 'telegram', chat: '-1001234567890', thread: '7' }, reviewers: ['100001'] },
    expireAfterMs: 5_400_000,
  });
});

test('paths start from the file that AGATE_CONFIG names', async () => {
  const { cwd, load } = folder();
  const config = await load({
    '.env': 'AGATE_CONFIG=conf/bot.yaml',
    'conf/bot.yaml': 'hooks: hooks.mjs\nagents: { other: { workspace: files } }',
    'conf/hooks.mjs': '',
    'conf/AGENT.md': 'Be brief.',
  });
  expect(config).toMatchObject({
    hooks: [join(cwd, 'conf/hooks.mjs')],
    agents: { default: { instructions: 'Be brief.' }, other: { instructions: '', workspace: join(cwd, 'conf/files') } },
  });
});

test('the environment wins over .env, even where it is empty', async () => {
  const { messengers } = await folder().load(
    { '.env': 'TELEGRAM_BOT_TOKEN=1:file\nDISCORD_BOT_TOKEN=file' },
    { TELEGRAM_BOT_TOKEN: '1:real', DISCORD_BOT_TOKEN: '' },
  );
  expect(messengers).toEqual({ telegram: { token: '1:real', apiUrl: 'https://api.telegram.org' } });
});

test('agents can share settings through anchors', async () => {
  const { agents } = await folder().load({
    'agate.yaml': 'agents:\n  a: &base { tools: { allow: web_fetch } }\n  b: { <<: *base, limits: { usd: .5 } }',
  });
  expect(agents.b).toMatchObject({ tools: { allow: ['web_fetch'] }, limits: { usd: 0.5 } });
});

test('every key and password is known as a secret, and a variable that is not set as missing', async () => {
  const { secrets, mcp } = await folder().load({
    '.env': 'LOCAL_KEY=local-key\nWIKI=wiki-key\nDATABASE_URL=postgres://agate:pass%23word@db/agate',
    'agate.yaml': `
providers:
  local: { api: openai-chat, baseUrl: "http://127.0.0.1:8080/v1", apiKeyEnv: LOCAL_KEY }
mcp:
  wiki:
    url: http://127.0.0.1:9000
    headers: { Authorization: Bearer typed-key, X-Wiki: "\${WIKI}", X-Other: "\${UNSET}" }`,
  });
  expect(secrets.sort()).toEqual(['local-key', 'pass#word', 'pass%23word', 'typed-key', 'wiki-key']);
  expect(mcp.wiki).toMatchObject({
    transport: { headers: { 'X-Wiki': 'wiki-key' } },
    unset: [{ key: 'mcp.wiki.headers.X-Other', message: expect.stringContaining('UNSET is not set') }],
  });
});

test('retention may last for years', async () => {
  expect((await folder().load({ 'agate.yaml': 'retention: 3650d' })).retention).toBe(3650 * 86_400_000);
});

test("a URL's certificates are found beside the config, or else in the working folder", async () => {
  const { cwd, load } = folder();
  const { state } = await load(
    { 'etc/agate.yaml': '', 'etc/ca.pem': '', 'ca.pem': '', 'key.pem': '' },
    {
      AGATE_CONFIG: 'etc/agate.yaml',
      DATABASE_URL: 'postgres://db/agate?sslrootcert=ca.pem&sslkey=key.pem',
      REDIS_URL: 'rediss://cache?sslrootcert=system',
    },
  );
  expect(Object.fromEntries(new URL(state.databaseUrl).searchParams)).toEqual({
    sslrootcert: join(cwd, 'etc/ca.pem'),
    sslkey: join(cwd, 'key.pem'),
  });
  expect(state.redisUrl).toBe('rediss://cache?sslrootcert=system');
});
