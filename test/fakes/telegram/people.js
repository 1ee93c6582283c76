// What people do in Telegram. A chat id defaults to the person's DM with the bot; a negative one is a group.
import { asParent, onWire } from './chats.js';
import { buttonsOf, withFoundEntities } from './content.js';

export const userOf = (id) => ({ id, is_bot: false, first_name: `User${id}`, username: `user${id}` });

export function createPeople(chats, updates, unansweredQueries) {
  let queryCount = 0;

  function post(chatId, from, fields) {
    const message = chats.add(chatId, from, fields);
    updates.push({ message: onWire(message) });
    return message;
  }

  function content({ text = '', entities: given, file, photo }) {
    const entities = withFoundEntities(text, given);
    if (!file && !photo) return { text: text || undefined, entities };
    const caption = { text, caption: text || undefined, caption_entities: entities };
    if (file) return { ...caption, document: { ...chats.keepFile(file.data), file_name: file.name } };
    const thumbnail = { ...chats.keepFile(photo.subarray(0, 1)), width: 90, height: 60 };
    return { ...caption, photo: [thumbnail, { ...chats.keepFile(photo), width: 1280, height: 853 }] };
  }

  /** A topic's messages reply to its creation by default. Elsewhere, a reply has a thread id that is no topic. */
  function place(chatId, threadId, replyTo) {
    const parent = replyTo && asParent(chats.find(chatId, replyTo, 'be replied'));
    if (!threadId) return parent && { reply_to_message: parent, ...(chatId < 0 && { message_thread_id: replyTo }) };
    const { topics } = chats.chat(chatId);
    if (!topics.has(threadId)) topics.set(threadId, undefined);
    return { message_thread_id: threadId, is_topic_message: true, reply_to_message: parent ?? topics.get(threadId) };
  }

  return {
    /**
     * Writes a message, and returns it. With a `file` (`{name, data}`) or a `photo` (bytes), `text` is the caption.
     * `fields` are laid over the message as the Bot API spells them, such as `media_group_id` or `sticker`.
     */
    pushMessage({ userId, chatId = userId, threadId, replyTo, fields, ...written }) {
      return post(chatId, userOf(userId), { ...content(written), ...place(chatId, threadId, replyTo), ...fields });
    },

    /** Something is posted in a channel of which the bot is an administrator. Telegram does not say by whom. */
    postInChannel({ chatId, text }) {
      const chat = { id: chatId, type: 'channel', title: 'Alerts' };
      const { from: _, ...message } = onWire(chats.add(chatId, userOf(1), content({ text })));
      updates.push({ channel_post: { ...message, chat, sender_chat: chat } });
      return message;
    },

    editMessage({ chatId, messageId, text }) {
      const message = Object.assign(chats.find(chatId, messageId, 'edit'), content({ text }), {
        edit_date: Math.floor(Date.now() / 1000),
      });
      updates.push({ edited_message: onWire(message) });
    },

    /** A bot is told nothing of this. */
    deleteMessage: ({ chatId, messageId }) => chats.chat(chatId).messages.delete(messageId),

    /** Creates a forum topic, and returns its `threadId`. With no `name`, it gets a placeholder. */
    openTopic({ userId, chatId, name }) {
      const target = chats.chat(chatId);
      // The id 1 is General's.
      target.nextId = Math.max(target.nextId, 2);
      const { nextId: threadId, topics } = target;
      const created = name ? { name } : { name: 'New topic', is_name_implicit: true };
      const fields = { forum_topic_created: created, message_thread_id: threadId, is_topic_message: true };
      topics.set(threadId, undefined);
      topics.set(threadId, onWire(post(chatId, userOf(userId), fields)));
      return threadId;
    },

    /** Turns a group into a supergroup. Unless `announced`, the bot learns of it only when a call is refused. */
    upgradeGroup({ userId, chatId, toChatId, announced = true }) {
      chats.chat(chatId).movedTo = toChatId;
      if (!announced) return;
      post(chatId, userOf(userId), { migrate_to_chat_id: toChatId });
      post(toChatId, userOf(userId), { migrate_from_chat_id: chatId });
    },

    /** Presses the button with this `label`, or sends any `data`. Returns the callback query's id. */
    pressButton({ userId, chatId = userId, messageId, label, data }) {
      const message = onWire(chats.find(chatId, messageId, 'press'));
      const sent = data ?? buttonsOf(message).find(({ text }) => text === label)?.callback_data;
      if (sent === undefined) throw new Error(`Message ${messageId} has no button "${label}".`);
      const id = String(++queryCount);
      unansweredQueries.add(id);
      updates.push({ callback_query: { id, from: userOf(userId), message, chat_instance: `${chatId}`, data: sent } });
      return id;
    },
  };
}
