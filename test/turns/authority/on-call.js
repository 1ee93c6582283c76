// What an on-call plan adds: a webhook, a listed bot, and a tracker that takes each person's own token.
import { silentLog } from '../../../libs/core/log.js';
import { saveCredential } from '../../../libs/store/credentials.js';
import { openStore } from '../../../libs/store/store.js';
import { INSTALLATION } from '../../../libs/tools/mcp/auth/grant.js';
import { openVault, slotOf } from '../../../libs/tools/mcp/auth/vault.js';
import { grantFrom, oauthServer } from '../../connections/harness.js';
import { OTHER_BOT } from '../../fakes/slack/workspace.js';
import { newSecret } from './marks.js';
import { AGENTS, PEOPLE } from './plan.js';

const ENV = { ALERTS_SECRET: 'whsec_YXV0aG9yaXR5LW9mLXRoZS13ZWJob29r', AGATE_TOKEN_KEY: 'ab'.repeat(32) };

export async function startOnCall() {
  const calls = [];
  function my_issues({ message }, account) {
    calls.push({ message, account });
    return newSecret('issue', account);
  }
  const tracker = await oauthServer({ tools: { my_issues } });

  const extend = ({ bindings: [finance, everyone], ...config }) => ({
    ...config,
    bindings: [finance, { ...everyone, bots: [OTHER_BOT.botId] }],
    webhooks: {
      alerts: { chat: finance.chat, agent: AGENTS.webhook, prompt: 'Look.', secretEnv: 'ALERTS_SECRET', thread: '/in' },
    },
    mcp: { ...config.mcp, tracker: { url: tracker.url, effect: 'read', auth: 'oauth-per-user' } },
    limits: { ...config.limits, alertThreadsPerMinute: 100 },
  });

  /** The installation has a sign-in too, which lists the tools and must never make a call. */
  async function signIn({ databaseUrl, dir }) {
    const store = openStore(databaseUrl, silentLog);
    const vault = openVault(store, { dataDir: dir, tokenKey: ENV.AGATE_TOKEN_KEY });
    for (const account of [INSTALLATION, ...Object.keys(PEOPLE)]) {
      const slot = slotOf(account in PEOPLE ? `slack:${account}` : account, 'tracker', tracker.url);
      await saveCredential(store, { ...slot, sealed: await vault.seal(slot, await grantFrom(tracker, account)) });
    }
    await store.close();
  }

  async function deliver(s, conversation, text) {
    const [{ url }] = await s.sql('SELECT url FROM console_address ORDER BY started_at DESC');
    const headers = { authorization: `Bearer ${ENV.ALERTS_SECRET}` };
    const body = JSON.stringify({ in: `conversation${conversation}`, text });
    const response = await fetch(`${url}/hooks/alerts`, { method: 'POST', headers, body });
    if (response.status !== 202) throw new Error(await response.text());
  }

  const threadOf = (s, conversation) =>
    s.shown(s.server.channels[0]).find(({ text }) => text.endsWith(`: conversation${conversation}`))?.id;

  return { env: ENV, extend, signIn, deliver, threadOf, calls, tokens: tracker.issued, expireTokens: tracker.expire };
}
