// What the conformance suite runs: Agate's own MCP client, as built. This file plays the operator, the model and the
// person. It signs in where Agate asks for that, calls each tool, and accepts a form as it stands.
import { silentLog } from '../../dist/libs/core/log.js';
import { textOf } from '../../dist/libs/core/messages.js';
import { superviseProtected } from '../../dist/libs/tools/mcp/auth/server.js';
import { beginSignIn, finishSignIn, protectedServerOf } from '../../dist/libs/tools/mcp/auth/sign-in.js';
import { superviseServer } from '../../dist/libs/tools/mcp/server.js';

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;
const { client_id, client_secret } = JSON.parse(context);
/** An operator who hosts a client metadata document gives its address as `clientId`. Nothing fetches this one. */
const clientId = scenario === 'auth/basic-cimd' ? 'https://conformance-test.local/client-metadata.json' : client_id;

const config = {
  transport: { kind: 'http', url: process.argv.at(-1), headers: {} },
  auth: scenario.startsWith('auth/') ? { perUser: false, clientId, clientSecret: client_secret } : undefined,
  effect: 'mutate',
  tools: {},
  timeoutMs: 20_000,
  unset: [],
};

let grant;
const grants = {
  read: async () => grant,
  async update(change) {
    grant &&= await change(grant);
    return grant;
  },
};
const vault = { at: () => grants, async settled() {} };
const history = [];

async function signIn() {
  const { link, pending } = await beginSignIn(protectedServerOf(config), 'http://127.0.0.1:8765/callback', grant);
  const redirect = await fetch(link, { redirect: 'manual' });
  grant = await finishSignIn(pending, new URL(redirect.headers.get('location')).searchParams);
}

async function run(tool, args, turnId) {
  const asker = { person: { id: 'U1', name: 'U1' }, address: { platform: 'slack', chat: 'C1' } };
  const scope = { sessionId: 'session', turnId, agent: 'default', mode: 'DAEMON', asker };
  const signal = AbortSignal.timeout(config.timeoutMs);
  const { content, isError } = await tool.bind(args).run({ scope, observations: () => history }, signal);
  if (isError) throw new Error(textOf(content));
  history.push({ tool: tool.name, input: JSON.stringify(args), result: textOf(content), isError });
  return textOf(content);
}

async function callEachTool() {
  const server = config.auth
    ? await superviseProtected('suite', config, vault, silentLog, Boolean)
    : superviseServer('suite', config, silentLog, Boolean);
  try {
    await server.started;
    const { state, problem } = server.status();
    if (state !== 'ready') throw new Error(problem);
    for (const tool of server.tools()) {
      const args = tool.name === 'suite__add_numbers' ? { a: 2, b: 3 } : {};
      const key = /"agate_answers": \{"(\w+)"/.exec(await run(tool, args, 'first'))?.[1];
      if (key) await run(tool, { ...args, agate_answers: { [key]: {} } }, 'second');
    }
  } finally {
    await server.close();
  }
}

// There is no limit here, so that it is Agate that has to stop asking.
for (let done = false; !done; ) {
  if (config.auth) await signIn();
  done = await callEachTool().then(
    () => true,
    (error) => (error.message.includes('agate connect') ? false : Promise.reject(error)),
  );
}
