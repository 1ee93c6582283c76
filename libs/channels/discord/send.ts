import { RESTJSONErrorCodes as Code, type RequestData, type RouteLike, Routes } from 'discord.js';
import { z } from 'zod';
import type { Address } from '../../core/address.js';
import { messageOf } from '../../core/errors.js';
import { type Attempt, type Channel, type MessagePart, type Part, SendError } from '../channel.js';
import { plainText } from '../markdown/plain.js';
import { whileLive } from '../while-live.js';
import type { Api } from './api.js';
import { buttonRows, QUIET, spellings } from './content.js';
import type { Directory } from './directory.js';
import { hasCode, ignoring } from './failure.js';
import { PAGE_SIZE, readPage } from './history.js';
import { type ChannelInfo, channel, compareIds, idBefore, identified, isForum, type Message } from './payloads.js';
import { remember } from './recent.js';
import { type Target, type Threads, titleOf } from './threads.js';

/** Discord promises to know a nonce for "a few minutes". */
const NONCE_TRUSTED_MS = 60_000;
const CLOCK_SKEW_MS = 5000;
const MAX_SEARCHED_PAGES = 10;
const MAX_SENT_IDS = 1000;

/** History carries no nonces, so a part is known by what it shows. Discord trims text and rewrites file names. */
function shows(message: Message, part: Part): boolean {
  if (part.kind === 'file') return message.attachments.some(({ size }) => size === part.data.length);
  const buttons = (message.components ?? []).flatMap(({ components = [] }) =>
    components.map(({ custom_id }) => custom_id),
  );
  return (
    spellings(part).some((content) => content.trim() === message.content) &&
    buttons.join() === (part.buttons ?? []).map(({ data }) => data).join()
  );
}

async function write<T>(part: MessagePart, request: (body: object) => Promise<T>): Promise<T> {
  const [rich, plain] = spellings(part);
  const rest = { ...QUIET, components: buttonRows(part.buttons) };
  try {
    return await request({ ...rest, content: rich });
  } catch (error) {
    if (!hasCode(error, Code.InvalidFormBodyOrContentType, Code.CannotSendAnEmptyMessage)) throw error;
    return request({ ...rest, content: plain });
  }
}

export function createSender(
  api: Api,
  directory: Directory,
  threads: Threads,
): Pick<Channel, 'send' | 'edit' | 'remove' | 'showBusy'> {
  /** The attempt behind each recent message, so that a search does not mistake an identical part for its own. */
  const sentBy = new Map<string, string>();

  const post = <T>(
    { assertLive = () => {} }: Attempt,
    route: RouteLike,
    reply: z.ZodType<T>,
    data: RequestData,
  ): Promise<T> => whileLive(assertLive, (signal) => api.post(route, reply, { ...data, signal }));

  async function search({ channelId }: Target, part: Part, attempt: Attempt): Promise<string | undefined> {
    const sinceMs = attempt.uncertainSince?.getTime();
    if (sinceMs === undefined || Date.now() - sinceMs < NONCE_TRUSTED_MS) return undefined;
    const botId = await api.botId();
    const isOurs = ({ id, author }: Message): boolean =>
      author.id === botId && (sentBy.get(id) ?? attempt.id) === attempt.id;
    let after: string | undefined = idBefore(new Date(sinceMs - CLOCK_SKEW_MS));
    for (let pages = 0; after && pages < MAX_SEARCHED_PAGES; pages++) {
      const messages: Message[] = await readPage(api, channelId, { after });
      const found = messages.find((message) => isOurs(message) && shows(message, part));
      if (found) return found.id;
      after = messages[PAGE_SIZE - 1]?.id;
    }
    return undefined;
  }

  async function create({ channelId, replyTo }: Target, part: Part, attempt: Attempt): Promise<string> {
    const route = Routes.channelMessages(channelId);
    const envelope = {
      nonce: attempt.id,
      enforce_nonce: true,
      ...(replyTo && { message_reference: { message_id: replyTo, fail_if_not_exists: false } }),
    };
    const { id } = await (part.kind === 'file'
      ? post(attempt, route, identified, {
          body: { ...QUIET, ...envelope },
          files: [{ name: part.name, data: part.data }],
        })
      : write(part, (body) => post(attempt, route, identified, { body: { ...body, ...envelope } })));
    return id;
  }

  /**
   * A forum takes no message but the first of a new post, with which it shares its id. Such a request has no nonce, so
   * an earlier attempt is looked for among the posts that the gateway has told of.
   */
  async function createPost(forumId: string, part: MessagePart, attempt: Attempt): Promise<string> {
    const name = titleOf(plainText(part.doc));
    if (attempt.uncertainSince) {
      const after = idBefore(new Date(attempt.uncertainSince.getTime() - CLOCK_SKEW_MS));
      const botId = await api.botId();
      const isOurs = ({ id, owner_id }: ChannelInfo): boolean =>
        owner_id === botId && compareIds(id, after) > 0 && (sentBy.get(id) ?? attempt.id) === attempt.id;
      const found = directory.threadsOf(new Set([forumId])).find((each) => each.name === name && isOurs(each));
      if (found) return found.id;
    }
    const created = await write(part, (message) =>
      post(attempt, Routes.threads(forumId), channel, { body: { name, message } }),
    );
    directory.noteChannel(created);
    return created.id;
  }

  async function deliver(to: Address, part: Part, attempt: Attempt): Promise<string> {
    const target = await threads.open(to);
    const isTitle = to.ownThread && !to.thread && part.kind === 'message';
    if (isTitle && isForum(await directory.fetch(target.channelId))) return createPost(target.channelId, part, attempt);
    return (await search(target, part, attempt)) ?? create(target, part, attempt);
  }

  /** Sending wakes an archived thread by itself, but changing a message does not. */
  async function unarchiving(channelId: string, change: () => Promise<void>): Promise<void> {
    try {
      await change();
    } catch (error) {
      if (!hasCode(error, Code.InvalidActionOnArchivedThread)) throw error;
      await api.patch(Routes.channel(channelId), { body: { archived: false } });
      await change();
    }
  }

  return {
    async send(to, part, attempt) {
      try {
        const id = await deliver(to, part, attempt);
        remember(sentBy, id, attempt.id, MAX_SENT_IDS);
        return id;
      } catch (error) {
        if (!to.thread || !hasCode(error, Code.UnknownChannel, Code.UnknownMessage)) throw error;
        throw new SendError({ kind: 'permanent', threadGone: true }, messageOf(error));
      }
    },
    async edit(at, messageId, part) {
      const channelId = await threads.locate(at);
      const route = Routes.channelMessage(channelId, messageId);
      await unarchiving(channelId, () => write(part, (body) => api.patch(route, { body })));
    },
    async remove(at, messageId) {
      await threads
        .locate(at)
        .then((channelId) => unarchiving(channelId, () => api.delete(Routes.channelMessage(channelId, messageId))))
        .catch(ignoring(Code.UnknownMessage))
        .catch(ignoring(Code.UnknownChannel));
    },
    async showBusy(at, _messageId, busy) {
      // Typing cannot be stopped. It ends with the bot's next message there, or after ten seconds.
      if (!busy) return;
      // The thread opens now, so that the asker has a place to add something or to stop the work.
      const { channelId } = await threads.open(at);
      await api.post(Routes.channelTyping(channelId), z.unknown(), { repeatable: true });
    },
  };
}
