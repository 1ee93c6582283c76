// Chat contents, and the Bot API methods that change them.
import { badRequest, checkKeyboard, messageText, plainText } from './text.js';

export const BOT = { id: 7000000001, is_bot: true, first_name: 'Agate', username: 'agate_bot' };
const DRAFT_LIFE_MS = 30_000;

export const userOf = (id) => ({ id, is_bot: false, first_name: `User${id}`, username: `user${id}` });

const chatOf = (id) =>
  id > 0 ? { id, type: 'private', first_name: `User${id}` } : { id, type: 'supergroup', title: `Group${-id}` };

/** A stored message without the stand-in's own fields. */
export function onWire({ at, editedAt, data, ...message }) {
  if (message.rich_message || message.document) delete message.text;
  return message;
}

export function createChats() {
  const chats = new Map();

  function chat(chatId) {
    const id = Number(chatId);
    if (!id) throw badRequest(chatId ? 'chat not found' : 'chat_id is empty');
    if (!chats.has(id)) chats.set(id, { id, nextId: 1, messages: new Map(), draft: undefined });
    return chats.get(id);
  }

  function add(chatId, from, fields) {
    const target = chat(chatId);
    const message = {
      message_id: target.nextId++,
      date: Math.floor(Date.now() / 1000),
      chat: chatOf(target.id),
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

  function content(params) {
    const text = messageText(params);
    return { text, rich_message: params.rich_message && { blocks: [{ type: 'paragraph', text }] } };
  }

  function send(params, fields) {
    const target = chat(params.chat_id);
    const reply = params.reply_parameters ?? { ...params, message_id: params.reply_to_message_id };
    const parent = target.messages.get(Number(reply.message_id));
    if (reply.message_id && !parent && String(reply.allow_sending_without_reply) !== 'true') {
      throw badRequest('message to be replied not found');
    }
    const message = add(target.id, BOT, {
      ...fields,
      message_thread_id: Number(params.message_thread_id) || undefined,
      reply_to_message: parent && onWire({ ...parent, reply_to_message: undefined }),
      reply_markup: checkKeyboard(params.reply_markup),
    });
    target.draft = undefined;
    return onWire(message);
  }

  function edit(params, fields) {
    const message = find(params.chat_id, params.message_id, 'edit');
    if (!message.from.is_bot) throw badRequest("message can't be edited");
    const changes = { ...fields, reply_markup: checkKeyboard(params.reply_markup) };
    if (Object.keys(changes).every((key) => JSON.stringify(changes[key]) === JSON.stringify(message[key]))) {
      throw badRequest(
        'message is not modified: specified new message content and reply markup are exactly the same ' +
          'as a current content and reply markup of the message',
      );
    }
    Object.assign(message, changes, { edit_date: Math.floor(Date.now() / 1000), editedAt: performance.now() });
    return onWire(message);
  }

  function draft(params) {
    const target = chat(params.chat_id);
    if (target.id < 0) throw badRequest('drafts can be sent only to private chats');
    if (!Number(params.draft_id)) throw badRequest('draft_id must be non-zero');
    target.draft = {
      id: Number(params.draft_id),
      text: messageText(params, { allowEmpty: true }),
      at: performance.now(),
    };
    return true;
  }

  const methods = {
    sendMessage: (params) => send(params, content(params)),
    sendRichMessage: (params) => send(params, content(params)),
    sendMessageDraft: draft,
    sendRichMessageDraft: draft,
    editMessageText: (params) => edit(params, content(params)),
    editMessageReplyMarkup: (params) => edit(params, {}),
    getChat: (params) => chatOf(chat(params.chat_id).id),
    sendChatAction(params) {
      chat(params.chat_id);
      if (!params.action) throw badRequest('wrong parameter action in request');
      return true;
    },
    deleteMessage(params) {
      const message = find(params.chat_id, params.message_id, 'delete');
      return chat(params.chat_id).messages.delete(message.message_id);
    },
    sendDocument(params) {
      const attached = /^attach:\/\/(.+)/.exec(params.document)?.[1];
      const file = attached ? params[attached] : params.document;
      if (!file) throw badRequest('there is no document in the request');
      if (file.data?.length === 0) throw badRequest('file must be non-empty');
      const caption = plainText(params.caption, params.parse_mode);
      if ([...caption].length > 1024) throw badRequest('message caption is too long');
      const id = `file-${params.chat_id}-${chat(params.chat_id).nextId}`;
      const document = { file_id: id, file_unique_id: id, file_name: file.filename, file_size: file.data?.length };
      return send(params, { document, caption: caption || undefined, text: caption, data: file.data });
    },
  };

  return {
    methods,
    add,
    find,
    messages: (chatId) => [...chat(chatId).messages.values()],
    draft(chatId) {
      const current = chat(chatId).draft;
      return current && performance.now() - current.at < DRAFT_LIFE_MS ? current : undefined;
    },
  };
}
