import { GatewayDispatchEvents as Event } from 'discord.js';
import type { Log } from '../../core/log.js';
import type { Incoming, Listener } from '../channel.js';
import type { Api } from './api.js';
import type { Attachments } from './attachments.js';
import type { Directory } from './directory.js';
import { isPermanent } from './failure.js';
import {
  addressesBot,
  botBehind,
  isFromOtherBot,
  isFromPerson,
  placeOf,
  subjectOf,
  toBotPost,
  toIncoming,
} from './incoming.js';
import type { Arrival } from './intake.js';
import * as payloads from './payloads.js';
import { remember } from './recent.js';
import type { Threads } from './threads.js';

const MAX_EDITS = 1000;
/** An update that comes this long after the last edit has another cause. It allows for a resumed connection's delay. */
const EDIT_IS_NEW_MS = 15 * 60_000;

export interface Reporting {
  api: Api;
  directory: Directory;
  threads: Threads;
  attachments: Attachments;
  listener: Listener;
  log: Log;
}

/** Turns what Discord says about messages into reports for the listener. */
export interface Arrivals {
  /** The new messages, edits and deletions that a gateway event stands for. */
  ofEvent(event: Event, data: unknown, botId: string): Arrival[];
  ofMessage(message: payloads.Message): Arrival;
  /** Nothing, unless a person wrote it or a bot that may be listed. */
  ofPost(message: payloads.Message, botId: string): Arrival | undefined;
  /** The question of an `/ask`. */
  ofQuestion(question: Incoming, channelId: string): Arrival;
}

export function createArrivals({ api, directory, threads, attachments, listener, log }: Reporting): Arrivals {
  /** When each message that was edited lately was last edited. */
  const editTimes = new Map<string, string>();

  async function store(message: Incoming): Promise<void> {
    threads.expect(message);
    await listener.message(message);
  }

  /** An arrival that is about one message. Nothing is reported from a channel that can no longer be read. */
  function about(
    messageId: string,
    channelId: string,
    report: (channel: payloads.ChannelInfo, botId: string) => Promise<void>,
  ): Arrival {
    return {
      channelId,
      conversation: directory.isTopLevel(channelId) ? messageId : channelId,
      async report() {
        const channel = await directory.fetch(channelId).catch((err: unknown) => {
          if (!isPermanent(err)) throw err;
          log.warn({ err, chat: channelId }, 'A message came from a channel that cannot be read');
        });
        if (channel) await report(channel, await api.botId());
      },
    };
  }

  function storeMessage(message: payloads.Message, channel: payloads.ChannelInfo, botId: string): Promise<void> {
    attachments.note(message);
    return store(toIncoming(message, channel, botId, directory));
  }

  const ofMessage = (message: payloads.Message): Arrival => ({
    ...about(message.id, message.channel_id, (channel, botId) => storeMessage(message, channel, botId)),
    newId: message.id,
  });

  function ofBotPost(message: payloads.Message): Arrival | undefined {
    const listedIn = (channel: payloads.ChannelInfo): string | undefined =>
      listener.listedAs(botBehind(message), placeOf(channel));
    // Most bots are not listed, and their posts take no place among those that wait.
    const known = directory.known(message.channel_id);
    if (known && listedIn(known) === undefined) return undefined;
    const arrival = about(subjectOf(message), message.channel_id, async (channel, botId) => {
      const listedId = listedIn(channel);
      if (listedId === undefined) return;
      attachments.note(message);
      await store(toBotPost(message, listedId, channel, botId, directory));
    });
    return { ...arrival, newId: message.id };
  }

  function ofPost(message: payloads.Message, botId: string): Arrival | undefined {
    if (isFromPerson(message)) return ofMessage(message);
    return isFromOtherBot(message, botId) ? ofBotPost(message) : undefined;
  }

  const ofEdit = (message: payloads.Message): Arrival =>
    about(message.id, message.channel_id, async (channel, botId) => {
      if (addressesBot(message, botId, directory)) await storeMessage(message, channel, botId);
    });

  const ofDeletion = (id: string, channelId: string): Arrival =>
    about(id, channelId, (channel, account) => listener.deleted({ account, address: placeOf(channel).address, id }));

  /** A link preview, a pin or a new thread updates a message too, but leaves the time of its last edit as it was. */
  function isNewEdit({ id, edited_timestamp: editedAt }: payloads.Message): boolean {
    if (!editedAt || editTimes.get(id) === editedAt || Date.now() - Date.parse(editedAt) > EDIT_IS_NEW_MS) return false;
    remember(editTimes, id, editedAt, MAX_EDITS);
    return true;
  }

  function ofEvent(event: Event, data: unknown, botId: string): Arrival[] {
    switch (event) {
      case Event.MessageCreate: {
        const message = payloads.message.parse(data);
        directory.noteMessage(message);
        const arrival = ofPost(message, botId);
        return arrival ? [arrival] : [];
      }
      case Event.MessageUpdate: {
        // An update that only adds a preview may lack the rest of the message.
        const { data: message } = payloads.message.safeParse(data);
        return message && isFromPerson(message) && isNewEdit(message) ? [ofEdit(message)] : [];
      }
      case Event.MessageDelete: {
        const { id, channel_id } = payloads.deletion.parse(data);
        return [ofDeletion(id, channel_id)];
      }
      case Event.MessageDeleteBulk: {
        const { ids, channel_id } = payloads.bulkDeletion.parse(data);
        return ids.map((id) => ofDeletion(id, channel_id));
      }
      case Event.ThreadDelete: {
        // A forum post goes with its first message, which has the same id and gets no event of its own.
        const { id, parent_id: parentId } = payloads.channel.parse(data);
        const parent = directory.known(parentId ?? '');
        return parent && payloads.isForum(parent) ? [ofDeletion(id, parent.id)] : [];
      }
      default:
        return [];
    }
  }

  return {
    ofEvent,
    ofMessage,
    ofPost,
    ofQuestion: (question, channelId) => ({
      newId: question.id,
      channelId,
      conversation: question.address.thread ?? channelId,
      report: () => store(question),
    }),
  };
}
