import type { Address } from '../../core/address.js';
import type { Log } from '../../core/log.js';
import { head } from '../../core/text.js';
import type { Incoming, Listener, PressReply } from '../channel.js';
import type { Client } from './client.js';
import { textOf } from './content.js';
import { explain, movedTo } from './errors.js';
import type { Forums } from './forums.js';
import { toBotPost, toIncoming } from './incoming.js';
import { readPrompt, writePrompt } from './prompt.js';
import {
  addressOf,
  type Bot,
  type CallbackQuery,
  type Message,
  personOf,
  replyingTo,
  senderOf,
  topicOf,
  type Update,
} from './update.js';

const MAX_TOAST_LENGTH = 200;
const REMEMBERED_ALBUMS = 100;

/** Resolves when the listener has taken every update of a batch, and otherwise rejects. */
export type Receive = (updates: Update[], bot: Bot) => Promise<void>;

export function createReceiver(
  client: Client,
  forums: Forums,
  promptKey: string,
  listener: Listener,
  log: Log,
): Receive {
  /** Only one item of an album has the caption, and a mention there speaks for them all. */
  let addressedAlbums: string[] = [];

  function noteAlbums(updates: Update[], bot: Bot): void {
    const albums = updates.flatMap(({ message }) =>
      message?.media_group_id && toIncoming(message, bot)?.addressed ? message.media_group_id : [],
    );
    addressedAlbums = [...addressedAlbums, ...albums].slice(-REMEMBERED_ALBUMS);
  }

  /** The press is stored by now, so its feedback is not waited for, and a failure costs nothing more. */
  function tell(sending: Promise<unknown>): void {
    sending.catch((error) => log.warn(`A button press got no feedback. ${explain(error)}`));
  }

  /** Replies to the message that was pressed. If its group has moved since, the reply goes there and stands alone. */
  async function showInChat(
    reply: PressReply,
    { message, from, data }: Required<Omit<CallbackQuery, 'id'>>,
  ): Promise<void> {
    async function post(address: Address, replyTo?: string): Promise<void> {
      const { text, entities } =
        'form' in reply
          ? writePrompt(promptKey, { form: reply.form, user: from, chat: address.chat, data })
          : { text: reply.say, entities: [] };
      const options = {
        ...topicOf(address),
        ...replyingTo(replyTo),
        entities,
        link_preview_options: { is_disabled: true },
        reply_markup: 'form' in reply ? ({ force_reply: true, selective: true } as const) : undefined,
      };
      if (text) await client.call((api, signal) => api.sendMessage(address.chat, text, options, signal));
    }

    const address = addressOf(message);
    await post(address, String(message.message_id)).catch((error: unknown) => {
      const chat = movedTo(error);
      if (chat === undefined) throw error;
      return post({ ...address, chat });
    });
  }

  async function onPress({ id, from, message, data }: CallbackQuery): Promise<void> {
    if (!message || data === undefined) return;
    const reply = await listener.press({ address: addressOf(message), user: personOf(from), data });
    const text = 'say' in reply ? head(reply.say, MAX_TOAST_LENGTH) : undefined;
    tell(client.call((api, signal) => api.answerCallbackQuery(id, { text }, signal)));
    if ('form' in reply) tell(showInChat(reply, { message, from, data }));
  }

  /** The data of the button whose form this message fills in, if it does. */
  const formFilledBy = ({ reply_to_message: parent }: Message, bot: Bot): string | undefined =>
    parent && readPrompt(promptKey, parent, bot);

  /** A topic's title is its history. In a DM, that is asked for only if the message says that there is some. */
  function report(incoming: Incoming): Promise<void> {
    const hasEarlier = incoming.place === 'dm' && forums.titleOf(incoming.address) !== undefined;
    return listener.message(hasEarlier ? { ...incoming, hasEarlier } : incoming);
  }

  async function onMessage(message: Message, bot: Bot): Promise<void> {
    const from = senderOf(message);
    const data = formFilledBy(message, bot);
    if (from && data !== undefined) {
      const press = { address: addressOf(message), user: personOf(from), data, input: textOf(message) };
      return tell(showInChat(await listener.press(press), { message, from, data }));
    }
    const incoming = from ? toIncoming(message, bot) : toBotPost(message, bot, listener);
    if (!incoming) return;
    const isInAddressedAlbum = addressedAlbums.includes(message.media_group_id ?? '');
    await report(isInAddressedAlbum ? { ...incoming, addressed: true, addressesOthers: undefined } : incoming);
  }

  /** A form counts as it was first sent, so an edit of one is neither a press nor a question. */
  async function onEdit(message: Message, bot: Bot): Promise<void> {
    const incoming = toIncoming(message, bot);
    if (incoming?.addressed && formFilledBy(message, bot) === undefined) await report({ ...incoming, edited: true });
  }

  return async (updates, bot) => {
    noteAlbums(updates, bot);
    const calls: Promise<void>[] = [];
    for (const update of updates) {
      const { channel_post: post, message = post, edited_message: edited, callback_query: query } = update;
      const seen = message ?? edited;
      if (seen) forums.learnFrom(seen);
      const move = message && moveIn(message);
      if (move) {
        // What came before belongs under the old id, and what follows is heard only under the new one.
        await Promise.all(calls);
        await listener.moved(String(bot.id), move.from, move.to);
      } else if (update.chat_member) {
        // What follows is heard by the new membership.
        const { chat, new_chat_member: member } = update.chat_member;
        await Promise.all(calls);
        await listener.groupChanged(String(chat.id), [String(member.user.id)]);
      } else if (message) calls.push(onMessage(message, bot));
      else if (edited) calls.push(onEdit(edited, bot));
      else if (query) calls.push(onPress(query));
    }
    await Promise.all(calls);
  };
}

/** Both the old chat and the new one announce a move, in either order. */
function moveIn({
  chat,
  migrate_from_chat_id: from,
  migrate_to_chat_id: to,
}: Message): { from: string; to: string } | undefined {
  return from || to ? { from: String(from ?? chat.id), to: String(to ?? chat.id) } : undefined;
}
