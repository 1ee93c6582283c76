import { z } from 'zod';
import { MESSENGERS } from '../../libs/channels/messengers.js';
import { parseId } from '../../libs/config/chat-ids.js';
import type { Config } from '../../libs/config/config.js';
import { messageFor } from '../../libs/config/fields.js';
import { OperatorError } from '../../libs/core/errors.js';
import { botSender, webhookSender } from '../../libs/core/principal.js';
import { foldEmail } from '../../libs/core/text.js';
import type { PersonId } from '../../libs/store/personal.js';

/** Reads a sender who is given as PLATFORM:USER_ID, PLATFORM:bot:ID or webhook:NAME, or an operator as oidc:EMAIL. */
export function personOf({ webhooks }: Config, typed: string): PersonId | undefined {
  const [, prefix = '', id = ''] = /^(\w+):\s*(.+)$/.exec(typed.trim()) ?? [];
  // A terminal's sessions are listed as local, and its decisions are signed cli.
  if (/^(local|cli)$/i.test(prefix)) return { platform: 'local', id };
  if (/^oidc$/i.test(prefix)) return { platform: 'oidc', id: foldEmail(id) };
  if (/^webhook$/i.test(prefix)) {
    const name = id.toLowerCase();
    const platform = webhooks[name]?.chat?.platform;
    if (!platform)
      throw new OperatorError(`The configuration has no webhook ${name}. Give the id of one of its sessions.`);
    return { platform, id: webhookSender(name).id };
  }
  const messenger = MESSENGERS.find(({ platform }) => platform === prefix.toLowerCase());
  if (!messenger) return undefined;
  const [, bot] = /^bot:(.+)$/i.exec(id) ?? [];
  if (bot) return { platform: messenger.platform, id: botSender({ id: bot.toUpperCase(), name: '' }).id };
  const { data, error } = z
    .string()
    .transform((each, context) => parseId(messenger, 'user', each, context))
    .safeParse(messenger.ids.user.pattern.test(id) ? id : id.toUpperCase());
  if (error) throw new OperatorError(`${JSON.stringify(typed)}: ${error.issues.map(messageFor).join(' ')}`);
  return { platform: messenger.platform, id: data };
}
