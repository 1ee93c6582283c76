import type { Asker } from '../core/address.js';
import { principalOf } from '../core/principal.js';
import type { Binding, Config, Desk, WebhookConfig } from './config.js';

/** A webhook is heard because the config names it. Its chat's binding only gives it a desk and a way of delivery. */
function covers({ users, bots }: Binding, asker: Asker): boolean {
  const principal = principalOf(asker);
  if (principal.kind === 'bot') return bots.includes(principal.id);
  return principal.kind === 'webhook' || users === '*' || users.includes(asker.person.id);
}

/** The bindings of a chat, whomever they cover. */
export const bindingsAt = (
  { bindings }: Pick<Config, 'bindings'>,
  { address, dm, formerChat }: Omit<Asker, 'person'>,
): Binding[] =>
  bindings.filter(
    ({ platform, chat }) =>
      platform === address.platform && (chat === 'dm' ? dm : chat === address.chat || chat === formerChat),
  );

/** The first binding that covers this sender in this chat. Without one, they are not heard. */
export const bindingOf = (config: Pick<Config, 'bindings'>, asker: Asker): Binding | undefined =>
  bindingsAt(config, asker).find((binding) => covers(binding, asker));

/** The settings of the webhook that this sender is, if it is one and the config still has it. */
export function webhookOf({ webhooks }: Pick<Config, 'webhooks'>, asker: Asker): WebhookConfig | undefined {
  const principal = principalOf(asker);
  return principal.kind === 'webhook' ? webhooks[principal.name] : undefined;
}

/** Where this person's reviews go. What is asked at a terminal is decided there. */
export function deskOf(config: Pick<Config, 'bindings' | 'review'>, asker: Asker): Desk | undefined {
  if (asker.address.platform === 'local') return undefined;
  return bindingOf(config, asker)?.review ?? config.review.desk;
}

/** Whether this person, if they are a reviewer, may allow their own calls and release their own answers. */
export const maySelfApprove = (config: Pick<Config, 'bindings' | 'review'>, asker: Asker): boolean =>
  bindingOf(config, asker)?.review?.selfApprove ?? config.review.selfApprove;

/** A binding's chat as the config writes it, such as `slack:C0123` or `slack:dm`. */
export const chatOf = ({ platform, chat }: Binding): string => `${platform}:${chat}`;
