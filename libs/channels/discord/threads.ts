import { RESTJSONErrorCodes as Code, MessageFlags, Routes } from 'discord.js';
import type { Address } from '../../core/address.js';
import { messageOf } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { head } from '../../core/text.js';
import type { Incoming } from '../channel.js';
import type { Api } from './api.js';
import type { Directory } from './directory.js';
import { hasCode, ignoring, isPermanent } from './failure.js';
import * as payloads from './payloads.js';
import { remember } from './recent.js';
import { quoteOf } from './visible.js';

const MAX_QUESTIONS = 1000;
const MAX_TITLE_LENGTH = 100;

export interface Target {
  channelId: string;
  /** Set when no thread could be opened, so that the answer is a reply to the question. */
  replyTo?: string;
}

/** Finds the Discord channel behind an address, whose thread may not exist yet. */
export interface Threads {
  /** Notes a question, which saves two look-ups when its thread is opened. */
  expect(message: Incoming): void;
  /** The thread if it exists, or else its channel. */
  locate(address: Address): Promise<string>;
  open(address: Address): Promise<Target>;
}

interface Question {
  title: string;
  /** Shared by typing and the first reply, which may both want the thread at once. */
  opening?: Promise<void>;
  threadRefused?: true;
}

export function titleOf(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim() || 'Question';
  return line.length > MAX_TITLE_LENGTH ? `${head(line, MAX_TITLE_LENGTH - 1)}…` : line;
}

export function createThreads(api: Api, directory: Directory, log: Log): Threads {
  const questions = new Map<string, Question>();

  /**
   * The top-level message that still lacks this thread. Only such a message lets a reply go to the channel: what
   * was meant for a private thread that is deleted or out of reach must never appear there.
   */
  async function unopened(chat: string, thread: string): Promise<Question | undefined> {
    if (directory.known(thread)) return undefined;
    const noted = questions.get(thread);
    if (noted) return noted;
    if (await directory.fetch(thread).catch(ignoring(Code.UnknownChannel))) return undefined;
    const starter = await api.get(Routes.channelMessage(chat, thread), payloads.message);
    if (starter.flags & MessageFlags.HasThread) return undefined;
    const content = starter.content.replace(/^<@[!&]?\d+>/, '');
    const question = { title: titleOf(quoteOf({ ...starter, content }, directory).text) };
    remember(questions, thread, question, MAX_QUESTIONS);
    return question;
  }

  async function start(chat: string, thread: string, question: Question): Promise<void> {
    try {
      const request = { body: { name: question.title }, repeatable: true };
      directory.noteChannel(await api.post(Routes.threads(chat, thread), payloads.channel, request));
    } catch (error) {
      if (!isPermanent(error)) {
        question.opening = undefined;
        throw error;
      }
      if (!hasCode(error, Code.ThreadAlreadyCreatedForMessage)) {
        log.warn({ chat }, `No thread could be opened, so the reply goes to the channel. ${messageOf(error)}`);
        question.threadRefused = true;
        return;
      }
    }
    questions.delete(thread);
  }

  /** Discord gives the DM that exists, if there is one. */
  async function openDm(userId: string): Promise<Target> {
    const request = { body: { recipient_id: userId }, repeatable: true };
    return { channelId: (await api.post(Routes.userChannels(), payloads.identified, request)).id };
  }

  return {
    expect({ id, place, addressed, fromBot, text }) {
      if (place === 'chat' && (fromBot ? fromBot === 'post' : addressed))
        remember(questions, id, { title: titleOf(text) }, MAX_QUESTIONS);
    },
    locate: async ({ chat, thread }) => (!thread || (await unopened(chat, thread)) ? chat : thread),
    async open({ chat, thread }) {
      if (chat.startsWith('@')) return openDm(chat.slice(1));
      if (!thread) return { channelId: chat };
      const question = await unopened(chat, thread);
      if (question) {
        question.opening ??= start(chat, thread, question);
        await question.opening;
      }
      return question?.threadRefused ? { channelId: chat, replyTo: thread } : { channelId: thread };
    },
  };
}
