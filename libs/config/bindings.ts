import type { Asker } from '../core/address.js';
import type { Binding, Config, Desk } from './config.js';

/** The first binding that covers this person in this chat. Without one, they are not heard. */
export function bindingOf({ bindings }: Pick<Config, 'bindings'>, asker: Asker): Binding | undefined {
  const { address, person, dm, formerChat } = asker;
  return bindings.find(
    ({ platform, chat, users }) =>
      platform === address.platform &&
      (chat === 'dm' ? dm : chat === address.chat || chat === formerChat) &&
      (users === '*' || users.includes(person.id)),
  );
}

/** Where this person's reviews go. What is asked at a terminal is decided there. */
export function deskOf(config: Pick<Config, 'bindings' | 'review'>, asker: Asker): Desk | undefined {
  if (asker.address.platform === 'local') return undefined;
  return bindingOf(config, asker)?.review ?? config.review.desk;
}

/** A binding's chat as the config writes it, such as `slack:C0123` or `slack:dm`. */
export const chatOf = ({ platform, chat }: Binding): string => `${platform}:${chat}`;
