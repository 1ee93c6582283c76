import { InputFile } from 'grammy';
import type { InlineKeyboardMarkup, MessageEntity } from 'grammy/types';
import type { Address } from '../../core/address.js';
import { messageOf } from '../../core/errors.js';
import {
  type Attempt,
  type Button,
  type Channel,
  type Doc,
  type FilePart,
  type MessagePart,
  type Part,
  SendError,
} from '../channel.js';
import { layout } from '../markdown/layout.js';
import type { Client } from './client.js';
import { explain, mayBeBadMarkup, movedTo, refusedWith, toSendError } from './errors.js';
import type { Forums } from './forums.js';
import { render, renderPlain } from './render.js';
import { isGroup, replyingTo, topicOf } from './update.js';

/** Telegram has no idempotency key and no history to search, so the reader is told instead. */
export const REPEAT_NOTE = '(Sent again: you may already have this.)';

const MAX_UPLOAD_BYTES = 50 * 1024 * 1024;
/** Typing shows in a forum's General topic only under this id, though a message that is sent with it is refused. */
const GENERAL_TOPIC = 1;

interface Formatted {
  text: string;
  entities: MessageEntity[];
}

type Sender = Pick<Channel, 'send' | 'edit' | 'remove' | 'showBusy'>;
type OnMove = (fromChat: string, toChat: string) => Promise<void>;

export function createSender(client: Client, forums: Forums, onMove: OnMove, uploadTimeoutMs: number): Sender {
  /** Every failure leaves as a `SendError`. If the chat has moved, that is reported, and `follow` takes over. */
  async function reach<T>(at: Address, work: (at: Address) => Promise<T>, follow?: typeof work): Promise<T> {
    try {
      return await work(at);
    } catch (error) {
      const chat = movedTo(error);
      if (chat === undefined) throw toSendError(error);
      await onMove(at.chat, chat).catch((cause) => {
        throw new SendError({ kind: 'retry' }, `The chat's new id could not be stored: ${messageOf(cause)}`);
      });
      if (!follow) throw new SendError({ kind: 'permanent', chatMoved: true }, explain(error));
      return reach({ ...at, chat }, follow);
    }
  }

  const sendMessage = (to: Address, part: MessagePart, attempt: Attempt): Promise<{ message_id: number }> =>
    formattedOrPlain(part.doc, (body) => {
      const { text, entities } = attempt.uncertainSince ? markAsRepeat(body) : body;
      const options = {
        ...placeOf(to, part),
        ...messageOptions(entities, part.buttons),
        disable_notification: part.isProgressNote,
      };
      return client.call((api, signal) => api.sendMessage(to.chat, text, options, signal), attempt);
    });

  function sendFile(to: Address, part: FilePart, attempt: Attempt): Promise<{ message_id: number }> {
    const { name, data } = part;
    if (data.length === 0 || data.length > MAX_UPLOAD_BYTES) {
      const problem = `Telegram takes files of 1 byte to 50 MB, and this one has ${data.length} bytes.`;
      throw new SendError({ kind: 'permanent' }, problem);
    }
    // grammY writes the name into a header as it is.
    const file = new InputFile(data, name.replace(/[\p{Cc}";\\]/gu, '_'));
    const options = { ...placeOf(to, part), caption: attempt.uncertainSince ? REPEAT_NOTE : undefined };
    return client.call((api, signal) => api.sendDocument(to.chat, file, options, signal), {
      timeoutMs: uploadTimeoutMs,
      assertLive: attempt.assertLive,
    });
  }

  return {
    async send(to, part, attempt) {
      if (attempt.uncertainSince && part.kind === 'message' && part.isProgressNote) {
        throw new SendError({ kind: 'permanent' }, 'An earlier progress note may have arrived, and cannot be found.');
      }
      const deliver = async (at: Address, what: Part): Promise<number> =>
        (await (what.kind === 'file' ? sendFile(at, what, attempt) : sendMessage(at, what, attempt))).message_id;
      return reach(
        to,
        async (at) => String(await deliver(at, part)),
        async (at) => idInMovedChat(at, await deliver(at, { ...part, replyTo: undefined })),
      );
    },

    async edit(address, messageId, { doc, buttons }) {
      const { at, id } = locate(address, messageId);
      await reach(at, ({ chat }) =>
        formattedOrPlain(doc, ({ text, entities }) => {
          const options = messageOptions(entities, buttons);
          return client.call((api, signal) => api.editMessageText(chat, id, text, options, signal));
        }).catch(tolerate(/message is not modified/)),
      );
    },

    async remove(address, messageId) {
      const { at, id } = locate(address, messageId);
      await reach(at, ({ chat }) =>
        client
          .call((api, signal) => api.deleteMessage(chat, id, signal))
          .catch(tolerate(/message to delete not found/)),
      );
    },

    /** Typing cannot be turned off. It ends with the bot's next message, or after five seconds. */
    async showBusy(at, _messageId, busy) {
      async function type(to: Address): Promise<void> {
        const topic = (await forums.isGeneralTopic(to)) ? { message_thread_id: GENERAL_TOPIC } : topicOf(to);
        await client.call((api, signal) => api.sendChatAction(to.chat, 'typing', topic, signal));
      }
      if (busy) await reach(at, type, type);
    },
  };
}

// A supergroup numbers its messages afresh, so an id from the group that it was means another message there. Replies,
// edits and removals therefore never follow a move, and the id of a message that did follow one names its chat too.

const idInMovedChat = ({ chat }: Address, id: number): string => `${id}@${chat}`;

function locate(address: Address, messageId: string): { at: Address; id: number } {
  const [id, chat = address.chat] = messageId.split('@');
  return { at: { ...address, chat }, id: Number(id) };
}

/** In a DM it is plain what an answer is for, so only one in a group is a reply. */
const placeOf = (to: Address, { replyTo }: Part): ReturnType<typeof topicOf> & ReturnType<typeof replyingTo> => ({
  ...topicOf(to),
  ...replyingTo(isGroup(to) ? replyTo : undefined),
});

const tolerate =
  (description: RegExp) =>
  (error: unknown): void => {
    if (!refusedWith(error, description)) throw error;
  };

async function formattedOrPlain<T>(doc: Doc, post: (body: Formatted) => Promise<T>): Promise<T> {
  const formatted = render(layout(doc));
  try {
    return await post(formatted);
  } catch (error) {
    if (formatted.entities.length === 0 || !mayBeBadMarkup(error)) throw error;
    return post({ text: renderPlain(layout(doc)), entities: [] });
  }
}

function markAsRepeat({ text, entities }: Formatted): Formatted {
  const note = `${REPEAT_NOTE}\n`;
  return { text: note + text, entities: entities.map((each) => ({ ...each, offset: each.offset + note.length })) };
}

function messageOptions(
  entities: MessageEntity[],
  buttons: Button[] = [],
): { entities: MessageEntity[]; link_preview_options: { is_disabled: true }; reply_markup?: InlineKeyboardMarkup } {
  const keys = buttons.map(({ label, data, style }) => ({ text: label, callback_data: data, style }));
  // A phone cuts labels short when more than three share a row.
  const rows = keys.length > 3 ? [keys.slice(0, -2), keys.slice(-2)] : [keys];
  const reply_markup = keys.length > 0 ? { inline_keyboard: rows } : undefined;
  return { entities, link_preview_options: { is_disabled: true }, reply_markup };
}
