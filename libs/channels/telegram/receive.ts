import type { Log } from '../../core/log.js';
import { head } from '../../core/text.js';
import type { Listener, PressReply } from '../channel.js';
import type { Client } from './client.js';
import { textOf } from './content.js';
import { explain } from './errors.js';
import { senderOf, toIncoming } from './incoming.js';
import { readPrompt, writePrompt } from './prompt.js';
import { addressOf, type Bot, type CallbackQuery, type Message, personOf, topicOf, type Update } from './update.js';

const MAX_TOAST_LENGTH = 200;
const REMEMBERED_ALBUMS = 100;

/** Resolves when the listener has taken every update of a batch, and otherwise rejects. */
export type Receive = (updates: Update[], bot: Bot) => Promise<void>;

export function createReceiver(client: Client, promptKey: string, listener: Listener, log: Log): Receive {
  /** Only one item of an album has the caption, and a mention there speaks for them all. */
  let addressedAlbums: string[] = [];

  function noteAlbums(updates: Update[], bot: Bot): void {
    const albums = updates.flatMap(({ message }) =>
      message?.media_group_id && toIncoming(message, bot)?.addressed ? message.media_group_id : [],
    );
    addressedAlbums = [...addressedAlbums, ...albums].slice(-REMEMBERED_ALBUMS);
  }

  /** The press is stored by now, so its feedback is not waited for, and a failure costs nothing more. */
  function tell(request: Parameters<Client['call']>[0]): void {
    client.call(request).catch((error) => log.warn(`A button press got no feedback. ${explain(error)}`));
  }

  function showInChat(reply: PressReply, { message, from, data }: Required<Omit<CallbackQuery, 'id'>>): void {
    const address = addressOf(message);
    const { text, entities } =
      'form' in reply
        ? writePrompt(promptKey, { form: reply.form, user: from, chat: address.chat, data })
        : { text: reply.say, entities: [] };
    const options = {
      ...topicOf(address),
      entities,
      link_preview_options: { is_disabled: true },
      reply_parameters: { message_id: message.message_id, allow_sending_without_reply: true },
      reply_markup: 'form' in reply ? ({ force_reply: true, selective: true } as const) : undefined,
    };
    if (text) tell((api, signal) => api.sendMessage(address.chat, text, options, signal));
  }

  async function onPress({ id, from, message, data }: CallbackQuery): Promise<void> {
    if (!message || data === undefined) return;
    const reply = await listener.press({ address: addressOf(message), user: personOf(from), data });
    const text = 'say' in reply ? head(reply.say, MAX_TOAST_LENGTH) : undefined;
    tell((api, signal) => api.answerCallbackQuery(id, { text }, signal));
    if ('form' in reply) showInChat(reply, { message, from, data });
  }

  async function onMessage(message: Message, bot: Bot): Promise<void> {
    const from = senderOf(message);
    const data = message.reply_to_message && readPrompt(promptKey, message.reply_to_message, bot);
    if (from && data !== undefined) {
      const press = { address: addressOf(message), user: personOf(from), data, input: textOf(message) };
      return showInChat(await listener.press(press), { message, from, data });
    }
    const incoming = toIncoming(message, bot);
    if (!incoming) return;
    const addressed = incoming.addressed || addressedAlbums.includes(message.media_group_id ?? '');
    await listener.message({ ...incoming, addressed });
  }

  return async (updates, bot) => {
    noteAlbums(updates, bot);
    const calls: Promise<void>[] = [];
    for (const { message, callback_query: query } of updates) {
      const move = message && moveIn(message);
      if (move) {
        // What came before belongs under the old id, and what follows is heard only under the new one.
        await Promise.all(calls);
        await listener.moved(String(bot.id), move.from, move.to);
      } else if (message) calls.push(onMessage(message, bot));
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
