import { expect, test } from 'vitest';
import { checkWebhooks } from '../../apps/cli/doctor/webhooks.js';
import { folder } from '../config/folder.js';

const SECRET = 'a-long-enough-secret';
const files = (fields = {}) => ({
  'agate.yaml': JSON.stringify({ webhooks: { alerts: { chat: 'slack:C0123ABCD', secretEnv: 'HOOK', ...fields } } }),
});

test("a webhook's secret is redacted, and doctor says when it is missing", async () => {
  const { load } = folder();
  expect((await load(files(), { HOOK: SECRET })).secrets).toEqual([SECRET]);
  expect(JSON.stringify(await checkWebhooks(await load(files())))).toContain('HOOK is not set');
});

test.for([
  [{}, 'short-secret', /secretEnv.*at least 16 characters/],
  [{}, 'a secret with spaces in it', /secretEnv.*holds a space/],
  [{ secretEnv: undefined }, SECRET, /secretEnv.*Missing/],
  [{ thread: 'groupKey' }, SECRET, /thread.*begins with a slash/],
  [{ agent: 'oncall' }, SECRET, /agent.*No agent has this name/],
  [{ chat: 'slack:dm' }, SECRET, /chat.*id of a channel/],
  [{ chat: 'slack:C0123ABCD/1700000000.000100' }, SECRET, /chat.*opens its own threads/],
])('%j with the secret "%s" is refused', async ([fields, secret, message]) => {
  const problems = await folder().problems(files(fields), { HOOK: secret });
  expect(problems).toEqual([expect.stringMatching(message)]);
  expect(problems[0]).not.toContain(secret);
});

test.for(['slack:D0123ABCD', 'telegram:100001'])('a webhook in %s comes under the binding for DMs', async (chat) => {
  const bindings = [{ chat: chat.replace(/:.*/, ':dm'), users: '*', delivery: 'approve' }];
  const yaml = JSON.stringify({ bindings, webhooks: { alerts: { chat, secretEnv: 'HOOK' } } });
  const config = await folder().load({ 'agate.yaml': yaml }, { HOOK: SECRET });
  expect(JSON.stringify(await checkWebhooks(config))).toContain('delivery: approve');
});
