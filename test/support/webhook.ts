// A bot with the webhook `alerts`, in a channel or a Telegram group where `asker` is heard by another agent.
import { obeying } from './group.js';

export const SECRET = 'whsec_c2VjcmV0LWZvci10aGUtYWxlcnRzLXdlYmhvb2s=';
const GROUP = -1_000_700;

export async function startWebhook(startBot, platform, { binding = {}, config = {}, ...options } = {}) {
  const s = await startBot(platform, {
    main: obeying(),
    env: { ALERTS_SECRET: SECRET },
    ...options,
    files: { 'oncall.md': 'You are on call.' },
    config(chat) {
      const home = platform === 'telegram' ? `telegram:${GROUP}` : chat.binding.chat;
      const alerts = { chat: home, agent: 'oncall', prompt: 'Find the cause.', secretEnv: 'ALERTS_SECRET' };
      return {
        bindings: binding ? [{ chat: home, users: [chat.people.asker], ...binding }] : [],
        agents: { oncall: { instructions: 'oncall.md' } },
        webhooks: { alerts: { ...alerts, thread: '/groupKey' } },
        ...config,
      };
    },
  });
  s.home = platform === 'telegram' ? GROUP : s.server.channels[0];
  s.hookUrl = async () => {
    const latest = async () => (await s.sql('SELECT url FROM console_address ORDER BY started_at DESC'))[0];
    return `${(await s.until(latest, 'a console')).url}/hooks/alerts`;
  };
  s.post = async (body, headers = {}) =>
    fetch(await s.hookUrl(), {
      method: 'POST',
      headers: { authorization: `Bearer ${SECRET}`, ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  /** Ends the minute in which a storm's alerts are gathered. */
  s.endMinute = () =>
    s.sql(`UPDATE alert_window SET until = now();
      UPDATE inbox SET gathers_until = now() WHERE gathers_until < now() + interval '1 minute'`);
  return s;
}
