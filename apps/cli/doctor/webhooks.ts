import { bindingOf } from '../../../libs/config/bindings.js';
import type { Config } from '../../../libs/config/config.js';
import { secretMissing } from '../../../libs/config/webhooks-schema.js';
import { addressKey } from '../../../libs/core/address.js';
import { type Finding, failed, ok } from '../../../libs/core/finding.js';
import { webhookSender } from '../../../libs/core/principal.js';
import { localUrl } from '../../../libs/review/sign-in.js';

/** Says where each webhook is reached. Whether the bot can post in its chat is checked with the messengers. */
export async function checkWebhooks(config: Config): Promise<Finding[]> {
  const { host, port, url = localUrl(host, port) } = config.console;
  return Object.entries(config.webhooks).map(([name, webhook]) => {
    const subject = `webhook ${name}`;
    if (!webhook.secret) return failed(subject, secretMissing(webhook));
    const binding = bindingOf(config, { person: webhookSender(name), address: webhook.chat, dm: webhook.dm });
    const answers = binding
      ? `with delivery: ${binding.delivery}`
      : 'which has no binding, so nobody who writes in its threads is heard';
    return ok(subject, `POST ${url}/hooks/${name} is answered in ${addressKey(webhook.chat)}, ${answers}.`);
  });
}
