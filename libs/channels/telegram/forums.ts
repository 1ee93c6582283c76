import { type Address, addressKey } from '../../core/address.js';
import type { Quote } from '../channel.js';
import type { Client } from './client.js';
import { addressOf, authorOf, isGroup, type Message, type Post } from './update.js';

/** Of groups, and of topics. Those that were heard from longest ago are forgotten first. */
const MAX_REMEMBERED = 10_000;

/** What an address does not say: which groups are forums, and what their topics are called. */
export interface Forums {
  learnFrom(message: Message): void;
  /** Asks Telegram only about a group from which this process has had no message. */
  isGeneralTopic(address: Address): Promise<boolean>;
  /** A topic's title, as the words of whoever gave it. The Bot API has no way to ask for one that no message has told. */
  titleOf(topic: Address): Quote | undefined;
}

function remember<T>(known: Map<string, T>, key: string, value: T): void {
  known.delete(key);
  known.set(key, value);
  const [oldest] = known.keys();
  if (oldest !== undefined && known.size > MAX_REMEMBERED) known.delete(oldest);
}

/** The title that a service message gives its topic. An implicit one is a placeholder that nobody wrote. */
function titleIn({
  forum_topic_created: created,
  forum_topic_edited: edited,
  from,
  sender_chat,
}: Post): Quote | undefined {
  const name = created?.is_name_implicit ? undefined : (created ?? edited)?.name;
  return name ? { author: authorOf({ sender_user: from, sender_chat }), text: `[Topic: ${name}]` } : undefined;
}

export function createForums(client: Client): Forums {
  const isForum = new Map<string, boolean>();
  const titles = new Map<string, Quote>();

  return {
    learnFrom(message) {
      const address = addressOf(message);
      if (isGroup(address)) remember(isForum, address.chat, message.chat.is_forum ?? false);
      if (address.thread === undefined) return;
      const key = addressKey(address);
      // The creation that a message replies to has the topic's first title, which may have been changed since.
      const title =
        titleIn(message) ?? titles.get(key) ?? (message.reply_to_message && titleIn(message.reply_to_message));
      if (title) remember(titles, key, title);
    },

    async isGeneralTopic(address) {
      if (!isGroup(address) || address.thread !== undefined) return false;
      if (!isForum.has(address.chat)) {
        const chat = await client.call((api, signal) => api.getChat(address.chat, signal));
        remember(isForum, address.chat, chat.is_forum ?? false);
      }
      return isForum.get(address.chat) === true;
    },

    titleOf: (topic) => titles.get(addressKey(topic)),
  };
}
