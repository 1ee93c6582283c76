// Agate behind tinyproxy and a proxy that opens TLS with a private authority. Every address that Agate is given is
// `https://` on a port that speaks plain HTTP, so whatever went around the proxies would fail.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { sendJson, serve } from '../fakes/http.js';
import { secured, startProxy } from '../fakes/proxy.js';
import { sendFile, slash, told } from '../gateway/people.js';
import { runAgate } from '../support/agate-process.js';
import { callsOnce, gate, PLATFORMS, promptOf, test, toolResults } from '../support/bot.js';
import { startHttp } from '../tools/mcp/harness.js';
import { createAuthority } from './authority.js';
import { PASSWORD, startTinyproxy } from './tinyproxy.js';

/** A bot that has not started, in such a network. The settings are in `.env`, which Node itself does not read. */
async function behindProxy(startBot, platform, options = {}) {
  const authority = await createAuthority();
  const inspector = await startProxy(authority);
  onTestFinished(inspector.close);
  const tinyproxy = await startTinyproxy(inspector.host);
  const s = await startBot(platform, { ...options, process: true, start: false });
  for (const [name, value] of Object.entries(s.env)) s.env[name] = secured(value);
  const settings = { HTTPS_PROXY: tinyproxy.url, NODE_EXTRA_CA_CERTS: authority.caFile };
  await s.write(
    '.env',
    Object.entries(settings)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(''),
  );
  async function doctor(env = {}) {
    const { stdout } = await runAgate(s.dir, { ...s.env, ...env }, ['doctor', '--json']);
    expect(stdout).not.toContain(PASSWORD);
    return JSON.parse(stdout).findings;
  }
  return { s, inspector, tinyproxy, settings, doctor };
}

const failuresIn = (findings) => findings.filter(({ status }) => status === 'failed').map(({ message }) => message);
const hostOf = (passed) => new URL(passed.split(' ')[1]).host;

/** Slack takes the reply to a command at a response URL only once the command has been acknowledged without one. */
async function askSlowly(s) {
  const { open, after } = gate();
  s.server.inject({ method: 'chat.postMessage', hold: after(), error: 'not_in_channel' });
  slash(s, 'slack', 'ask', 'Where does the bus stop?');
  await s.until(() => s.server.envelopes.findLast(({ type }) => type === 'slash_commands')?.ackedAt);
  open();
}

const TRAFFIC = {
  slack: [/^SOCKET wss:/, /\/download\//, /\/upload\//, /chat\.postMessage/, /\/response\//],
  discord: [/^SOCKET wss:/, /\/attachments\//, /^POST .*\/messages$/],
  telegram: [/getUpdates/, /\/file\/bot/, /sendDocument/],
};

test.for(PLATFORMS)(
  '%s: a turn with a file in and a file out goes through the proxy',
  async (platform, { startBot }) => {
    const main = (request) =>
      callsOnce(['send_file', { path: /uploads\/\S+\.txt/.exec(promptOf(request))[0] }])(request);
    const config = { agents: { default: { tools: { allow: ['send_file'] } } } };
    const { s, inspector, tinyproxy } = await behindProxy(startBot, platform, { main, config });
    await s.start();
    const file = { name: 'note.txt', type: 'text/plain', data: Buffer.from('Quinces ripen late.') };
    const place = sendFile(s, platform, file, 'Send this back');
    await s.sees(place, 'alldone');
    await s.settled();
    const sent = s.shown(place).flatMap((message) => message.files ?? (message.data ? message : []));
    expect(sent.map(({ data }) => String(data))).toEqual(['Quinces ripen late.']);

    if (platform !== 'telegram') {
      s.server.dropSocket();
      await s.until(() => inspector.passed.filter((each) => each.startsWith('SOCKET')).length === 2, 'a second socket');
      await s.until(s.server.connected);
    }
    if (platform === 'slack') await askSlowly(s);
    else slash(s, platform, 'help');
    await told(s, platform, 'stop');

    for (const kind of [...TRAFFIC[platform], /\/v1\/messages/]) {
      expect(inspector.passed).toContainEqual(expect.stringMatching(kind));
    }
    await expect.poll(() => new Set(tinyproxy.tunnels())).toEqual(new Set(inspector.passed.map(hostOf)));
    expect(s.bot.log()).not.toContain(PASSWORD);
  },
);

test('MCP, search, a page and traces go through it, with the settings in the environment', async ({ startBot }) => {
  const mcp = await startHttp();
  const site = await serve((req, res) =>
    sendJson(
      res,
      200,
      req.url.startsWith('/search') ? { results: [{ title: 'Pears', url: 'a:b' }] } : { page: 'Plums' },
    ),
  );
  onTestFinished(site.close);
  const url = secured(site.url);
  const { s, inspector, settings, doctor } = await behindProxy(startBot, 'telegram', {
    main: callsOnce(['shop__act', {}], ['web_search', { query: 'fruit' }], ['web_fetch', { url: `${url}/page` }]),
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url },
    config: {
      mcp: { shop: { url: secured(mcp.url), effect: 'read' } },
      web: { search: { engine: 'searxng', url }, internalHosts: [new URL(url).host] },
      agents: { default: { tools: { allow: ['shop__*', 'web_search', 'web_fetch'] } } },
    },
  });
  await rm(join(s.dir, '.env'));
  Object.assign(s.env, settings);
  const subjects = (await doctor()).filter(({ status }) => status === 'ok').map(({ subject }) => subject);
  expect(subjects).toEqual(expect.arrayContaining(['MCP server shop', 'web search', 'traces']));
  inspector.passed.length = 0;

  await s.start();
  await s.sees(s.open('Look it up'), 'alldone');
  const results = toolResults(s.asked('main').at(-1)).map(({ text }) => text);
  expect(results).toEqual(['act ran', 'Pears', 'Plums'].map((words) => expect.stringContaining(words)));
  await s.bot.stop();
  expect(inspector.passed).toContain(`POST ${url}/v1/traces`);
});

test.for(PLATFORMS)(
  '%s: doctor names the proxy, and the fix for each way that it fails',
  async (platform, { startBot }) => {
    const { s, inspector, tinyproxy, doctor } = await behindProxy(startBot, platform);
    const findings = await doctor();
    expect(failuresIn(findings)).toEqual([]);
    expect(findings.find(({ subject }) => subject === 'HTTPS_PROXY').message).toContain(`http://${tinyproxy.host}`);

    /** The messenger's tokens, the main model and the judge. */
    const each = (fix) => Array(platform === 'slack' ? 4 : 3).fill(expect.stringMatching(fix));
    const stranger = await createAuthority();
    expect(failuresIn(await doctor({ NODE_EXTRA_CA_CERTS: stranger.caFile }))).toEqual(
      each(/not trusted.*NODE_EXTRA_CA_CERTS/),
    );
    expect(failuresIn(await doctor({ https_proxy: tinyproxy.host }))).toEqual(each(/407.*user:password@/));
    expect(failuresIn(await doctor({ https_proxy: `agate:wrong@${tinyproxy.host}` }))).toEqual(each(/user:password@/));
    inspector.refusal = 403;
    expect(failuresIn(await doctor())).toEqual(each(/proxy.* refuses.*NO_PROXY/));
    expect(s.asked('main')).toHaveLength(1);
  },
);

test('the wizard checks its keys through the proxy', async ({ startBot }) => {
  const { s, inspector } = await behindProxy(startBot, 'telegram');
  const flags = ['--force', '--provider', 'anthropic', '--messenger', 'telegram', '--user', String(s.people.asker)];
  expect(await runAgate(s.dir, s.env, ['init', ...flags])).toMatchObject({ code: 0 });
  expect(inspector.passed.join()).toMatch(/\/v1\/messages.*getMe/);
});
