import { describe, expect, onTestFinished, test } from 'vitest';
import { checkPassages } from '../../apps/cli/doctor/network.js';
import { createApi } from '../../libs/channels/discord/api.js';
import { holdSocket } from '../../libs/channels/slack/socket.js';
import { createClient } from '../../libs/channels/telegram/client.js';
import { toSendError } from '../../libs/channels/telegram/errors.js';
import { silentLog } from '../../libs/core/log.js';
import { explainBlocked, neverConnected } from '../../libs/core/network/failures.js';
import { networkVariables, useNetwork } from '../../libs/core/network/network.js';
import { checkPassage } from '../../libs/core/network/probe.js';
import { fetchJson } from '../../libs/models/http.js';
import { serve } from '../fakes/http.js';
import { secured } from '../fakes/proxy.js';
import { APP_TOKEN, startSlack } from '../fakes/slack/server.js';
import { connect, stdio } from '../tools/mcp/harness.js';
import { behindProxy, LOGIN } from './behind.js';

async function echo() {
  const server = await serve((_, res, body) => res.end(body));
  onTestFinished(server.close);
  return server.url;
}

describe.each([
  ['fetch', fetch],
  ["the models' client", fetchJson],
])('%s', (_, send) => {
  const post = async (url) => (await send(url, { method: 'POST', body: 'pear' })).text();

  test('hands a plain request to the proxy, with the login', async () => {
    const [proxy, url] = [await behindProxy(), await echo()];
    expect([await post(`${url}/a?b`), await post(url)]).toEqual(['pear', 'pear']);
    expect(proxy).toMatchObject({ passed: [`POST ${url}/a?b`, `POST ${url}/`], logins: [LOGIN, LOGIN] });
  });

  test('goes around it for a host in NO_PROXY', async () => {
    const proxy = await behindProxy({ noProxy: ['127.0.0.1'] });
    expect([await post(await echo()), proxy.passed]).toEqual(['pear', []]);
  });

  test.each([
    [407, secured, /wants a login.*user:password@/],
    [407, String, /wants a login.*user:password@/],
    [401, secured, /wants a login.*user:password@/],
    [403, secured, /refuses the connection \(HTTP 403 for 127\.0\.0\.1:\d+\).*NO_PROXY/],
    [503, secured, /could not reach the server/],
  ])("explains a proxy's %i, and knows that nothing was sent", async (refusal, scheme, explanation) => {
    Object.assign(await behindProxy(), { refusal });
    const error = await post(scheme(await echo())).catch((thrown) => thrown);
    expect([explainBlocked(error), neverConnected(error)]).toEqual([expect.stringMatching(explanation), true]);
  });

  test.each([secured, String])('names a proxy that is down', async (scheme) => {
    const [proxy, url] = [await behindProxy(), await echo()];
    await proxy.close();
    expect(await post(scheme(url)).catch(explainBlocked)).toContain(`${proxy.host} cannot be reached (ECONNREFUSED)`);
  });
});

test('a message that the proxy refuses is kept for another try', async () => {
  Object.assign(await behindProxy(), { refusal: 403 });
  const settings = { token: '1:token', apiUrl: secured(await echo()) };
  const discord = createApi(settings, 30_000).patch('/channels/1/messages/2', { body: {} });
  const telegram = createClient(settings, 30_000).call((api) => api.sendMessage(1, 'hi'));
  for (const error of await Promise.all([discord.catch((thrown) => thrown), telegram.catch(toSendError)])) {
    expect(error).toMatchObject({ failure: { kind: 'retry' }, message: expect.stringContaining('NO_PROXY') });
  }
});

test.each([[[]], [['127.0.0.1']]])("Slack's socket opens and closes with NO_PROXY=%s", async (noProxy) => {
  const [proxy, slack] = [await behindProxy({ noProxy }), await startSlack()];
  onTestFinished(slack.close);
  const stop = new AbortController();
  const context = { log: silentLog, timing: { callMs: 30_000, staleMs: 30_000 }, signal: stop.signal };
  const on = { open: () => stop.abort(), shared() {}, envelope() {} };
  await holdSocket({ appToken: APP_TOKEN, apiUrl: `${slack.url}/api/` }, context, on);
  expect(proxy.passed.map((each) => each.split(' ')[0])).toEqual(noProxy.length > 0 ? [] : ['POST', 'SOCKET']);
  await expect.poll(slack.connected).toBe(false);
});

test("doctor warns that a plain request's 403 may be the proxy's", async () => {
  const [proxy, url] = [await behindProxy(), await echo()];
  expect(await checkPassage('way', url)).toMatchObject([{ status: 'ok' }]);
  proxy.refusal = 403;
  expect(await checkPassage('way', url)).toMatchObject([
    { status: 'warning', message: expect.stringContaining('NO_PROXY') },
  ]);
});

test('doctor tries the way to the hosts that are called over plain HTTP', async () => {
  Object.assign(await behindProxy(), { refusal: 403 });
  const url = await echo();
  const config = { web: {}, mcp: {}, providers: { own: { baseUrl: secured(url) } }, tracesUrl: url };
  expect(await checkPassages(config)).toMatchObject([{ subject: 'way to traces', status: 'warning' }]);
});

test('an MCP program gets the settings unless it has its own, and cannot tell the login', async () => {
  const proxy = await behindProxy({ noProxy: ['a.test'] });
  const tell =
    "console.error(['https_proxy', 'HTTP_PROXY', 'NO_PROXY'].map((name) => process.env[name]).join()); process.exit(1)";
  const mcp = await connect({ teller: stdio(['-e', tell], { env: { http_proxy: '' } }) });
  expect(mcp.status()[0].problem).toContain(`http://[redacted]@${proxy.host},,a.test`);
});

test('a program is told to reach loopback and link-local addresses directly', async () => {
  onTestFinished(() => useNetwork({ noProxy: [] }));
  await useNetwork({ httpProxy: { variable: 'HTTP_PROXY', url: 'http://proxy.test' }, noProxy: ['a.test'] });
  expect(networkVariables().no_proxy).toMatch(/^a\.test,localhost,127\.0\.0\.1,::1,169\.254\./);
});
