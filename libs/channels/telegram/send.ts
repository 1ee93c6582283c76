import { InputFile } from 'grammy';
import type { InlineKeyboardMarkup, MessageEntity } from 'grammy/types';
import type { Address } from '../../core/address.js';
import { messageOf } from '../../core/errors.js';
import { type Button, type Channel, type Doc, type FilePart, type MessagePart, SendError } from '../channel.js';
import { layout } from '../markdown/layout.js';
import type { Client } from './client.js';
import { mayBeBadMarkup, movedTo, refusedWith, toSendError } from './errors.js';
import { render, renderPlain } from './render.js';
import { topicOf } from './update.js';

/** Telegram has no idempotency key and no history to search, so the reader is told instead. */
export const REPEAT_NOTE = '(Sent again: you may already have this.)';

const MAX_UPLOAD_BYTES = 50 * 1024 * 1024;

interface Formatted {
  text: string;
  entities: MessageEntity[];
}

type Sender = Pick<Channel, 'send' | 'edit' | 'remove' | 'showBusy'>;
type OnMove = (fromChat: string, toChat: string) => Promise<void>;

export function createSender(client: Client, onMove: OnMove, uploadTimeoutMs: number): Sender {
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
      if (!follow) throw toSendError(error);
      return reach({ ...at, chat }, follow);
    }
  }

  const sendMessage = (to: Address, part: MessagePart, isRepeat: boolean): Promise<{ message_id: number }> =>
    formattedOrPlain(part.doc, (body) => {
      const { text, entities } = isRepeat ? markAsRepeat(body) : body;
      const options = { ...topicOf(to), ...messageOptions(entities, part.buttons) };
      return client.call((api, signal) => api.sendMessage(to.chat, text, options, signal));
    });

  function sendFile(to: Address, { name, data }: FilePart, isRepeat: boolean): Promise<{ message_id: number }> {
    if (data.length === 0 || data.length > MAX_UPLOAD_BYTES) {
      const problem = `Telegram takes files of 1 byte to 50 MB, and this one has ${data.length} bytes.`;
      throw new SendError({ kind: 'permanent' }, problem);
    }
    // grammY writes the name into a header as it is.
    const file = new InputFile(data, name.replace(/[\p{Cc}";\\]/gu, '_'));
    const options = { ...topicOf(to), caption: isRepeat ? REPEAT_NOTE : undefined };
    return client.call((api, signal) => api.sendDocument(to.chat, file, options, signal), {
      timeoutMs: uploadTimeoutMs,
    });
  }

  // A message's id means another message in the chat that its own has moved to, so edits and removals do not follow.
  return {
    async send(to, part, { uncertainSince }) {
      const isRepeat = uncertainSince !== undefined;
      const deliver = (at: Address): Promise<{ message_id: number }> =>
        part.kind === 'file' ? sendFile(at, part, isRepeat) : sendMessage(at, part, isRepeat);
      return String((await reach(to, deliver, deliver)).message_id);
    },

    async edit(at, messageId, { doc, buttons }) {
      await reach(at, ({ chat }) =>
        formattedOrPlain(doc, ({ text, entities }) => {
          const options = messageOptions(entities, buttons);
          return client.call((api, signal) => api.editMessageText(chat, Number(messageId), text, options, signal));
        }).catch(tolerate(/message is not modified/)),
      );
    },

    async remove(at, messageId) {
      await reach(at, ({ chat }) =>
        client
          .call((api, signal) => api.deleteMessage(chat, Number(messageId), signal))
          .catch(tolerate(/message to delete not found/)),
      );
    },

    /** Typing cannot be turned off. It ends with the bot's next message, or after five seconds. */
    async showBusy(at, _messageId, busy) {
      const type = (to: Address): Promise<true> =>
        client.call((api, signal) => api.sendChatAction(to.chat, 'typing', topicOf(to), signal));
      if (busy) await reach(at, type, type);
    },
  };
}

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
