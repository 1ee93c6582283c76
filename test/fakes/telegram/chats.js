// Chats and their files, and the Bot API methods that read and change them.
import { badRequest, checkKeyboard, writtenBy } from './content.js';

export const BOT = { id: 7000000001, is_bot: true, first_name: 'Agate', username: 'agate_bot' };
const MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024;
const DELETABLE_SECONDS = 48 * 3600;
const GENERAL_TOPIC = 1;

/** A supergroup's id starts with -100. A group is a forum once it has a topic. */
function chatOf({ id, topics }) {
  if (id > 0) return { id, type: 'private', first_name: `User${id}` };
  const type = String(id).startsWith('-100') ? 'supergroup' : 'group';
  return { id, type, title: `Group${-id}`, is_forum: topics.size > 0 || undefined };
}

/** A stored message without the stand-in's own fields. */
export function onWire({ at, editedAt, data, forcesReply, silent, ...message }) {
  if (!message.document && !message.photo) return message;
  return { ...message, text: undefined };
}

/** A message as it appears inside a reply to it. */
export const asParent = (message) => onWire({ ...message, reply_to_message: undefined });

export function createChats() {
  const chats = new Map();
  const files = new Map();

  /** Every id names a chat: a positive one a DM, a negative one a group. */
  function chat(chatId) {
    const id = Number(chatId);
    if (!id) throw badRequest(chatId ? 'chat not found' : 'chat_id is empty');
    if (!chats.has(id))
      chats.set(id, { id, nextId: 1, messages: new Map(), topics: new Map(), typing: new Set(), movedTo: undefined });
    return chats.get(id);
  }

  function add(chatId, from, fields) {
    const target = chat(chatId);
    const message = {
      message_id: target.nextId++,
      date: Math.floor(Date.now() / 1000),
      chat: chatOf(target),
      from,
      ...fields,
      at: performance.now(),
    };
    target.messages.set(message.message_id, message);
    return message;
  }

  function find(chatId, messageId, purpose) {
    const message = chat(chatId).messages.get(Number(messageId));
    if (!message) throw badRequest(`message to ${purpose} not found`);
    return message;
  }

  function keepFile(data) {
    const id = `file${files.size + 1}`;
    files.set(id, data);
    return { file_id: id, file_unique_id: id, file_size: data.length };
  }

  /** The fields that place a message where a call points, if the bot can write there. */
  function reach({ chat_id, message_thread_id }) {
    const { movedTo, topics } = chat(chat_id);
    if (movedTo) throw badRequest('group chat was upgraded to a supergroup chat', { migrate_to_chat_id: movedTo });
    if (message_thread_id === undefined) return {};
    if (!topics.has(Number(message_thread_id))) throw badRequest('message thread not found');
    return { message_thread_id: Number(message_thread_id), is_topic_message: true };
  }

  function send(params, fields) {
    const place = reach(params);
    const reply = params.reply_parameters;
    const parent = reply && chat(params.chat_id).messages.get(reply.message_id);
    if (reply && !parent && !reply.allow_sending_without_reply) throw badRequest('message to be replied not found');
    const message = add(params.chat_id, BOT, {
      ...place,
      ...fields,
      reply_to_message: parent && asParent(parent),
      reply_markup: checkKeyboard(params.reply_markup),
      link_preview_options: params.link_preview_options,
      forcesReply: params.reply_markup?.force_reply,
      silent: String(params.disable_notification) === 'true',
    });
    return onWire(message);
  }

  const methods = {
    sendMessage: (params) => send(params, writtenBy(params)),
    editMessageText(params) {
      reach(params);
      const message = find(params.chat_id, params.message_id, 'edit');
      if (message.from.id !== BOT.id) throw badRequest("message can't be edited");
      const changes = { ...writtenBy(params), reply_markup: checkKeyboard(params.reply_markup) };
      if (Object.keys(changes).every((key) => JSON.stringify(changes[key]) === JSON.stringify(message[key]))) {
        throw badRequest('message is not modified: specified new message content and reply markup are the same');
      }
      const { link_preview_options } = params;
      return onWire(Object.assign(message, changes, { link_preview_options, editedAt: performance.now() }));
    },
    deleteMessage(params) {
      reach(params);
      const { message_id, date } = find(params.chat_id, params.message_id, 'delete');
      if (Date.now() / 1000 - date > DELETABLE_SECONDS) throw badRequest("message can't be deleted");
      return chat(params.chat_id).messages.delete(message_id);
    },
    /** In a forum, an action with no topic's id succeeds and shows nowhere. Only this method takes General's id. */
    sendChatAction(params) {
      const target = chat(params.chat_id);
      const { is_forum } = chatOf(target);
      const isGeneral = is_forum && params.message_thread_id === GENERAL_TOPIC;
      const { message_thread_id } = reach(isGeneral ? { chat_id: params.chat_id } : params);
      if (!params.action) throw badRequest('wrong parameter action in request');
      if (isGeneral || message_thread_id || !is_forum) target.typing.add(message_thread_id);
      return true;
    },
    sendDocument(params) {
      const { caption } = params;
      const { filename, data } = params[/^attach:\/\/(.+)/.exec(params.document)?.[1] ?? 'document'] ?? {};
      if (!data?.length) throw badRequest('file must be non-empty');
      if (caption?.length > 1024) throw badRequest('message caption is too long');
      return send(params, { document: { ...keepFile(data), file_name: filename }, caption, text: caption ?? '', data });
    },
    getFile({ file_id }) {
      const data = files.get(file_id);
      if (!data) throw badRequest('invalid file_id');
      if (data.length > MAX_DOWNLOAD_BYTES) throw badRequest('file is too big');
      return { file_id, file_unique_id: file_id, file_size: data.length, file_path: `documents/${file_id}` };
    },
  };

  const messages = (chatId) => [...chat(chatId).messages.values()];
  const describe = (params) => reach(params) && chatOf(chat(params.chat_id));
  return { methods, describe, chat, add, find, keepFile, files, messages };
}
