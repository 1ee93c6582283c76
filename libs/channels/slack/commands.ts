import { clip } from '../../core/text.js';
import { withDeadline } from '../../core/time.js';
import { COMMANDS, type CommandName, forPerson, IN_SHADOW, type Origin, type SlashCommand } from '../channel.js';
import { CANNOT_CHECK } from '../groups.js';
import { doc, paragraph, strong } from '../markdown/build.js';
import { timeOf } from './api.js';
import { literal } from './content.js';
import type { Listening } from './context.js';
import { toSendError } from './failures.js';
import { addressOf, isDm, locate } from './incoming.js';
import { readable } from './readable.js';
import { post } from './send.js';
import type { Ack } from './socket.js';
import type { Command } from './wire.js';

/** Only the copy in the chat is shortened. */
const MAX_SHOWN_QUESTION = 3000;

const NOT_HEARD = "I'm not set up to answer you here. Whoever runs Agate can add you";
const CANNOT_POST = "I couldn't post here. Invite me to this channel with /invite, or send me a direct message.";
const FAILED = "That didn't go through. Please try again in a moment.";

const isCommand = (word: string): word is CommandName => Object.hasOwn(COMMANDS, word);

/** The words that may follow a command's name. */
const WORDS: Partial<Record<CommandName, RegExp>> = {
  ask: /./,
  human: /./,
  memory: /^(\d+|list|search(\s.+)?|(delete|forget)(\s+\S+)?)$/is,
  disconnect: /^\S+$/,
};

/** A name is a command only on its own or with words that it takes, so `/agate why is the build red` is a question. */
export function parseCommand(text: string): Pick<SlashCommand, 'name' | 'rest'> | { question: string } {
  const [, word = 'help', rest] = /^(\S+)(?:\s+(.+))?$/s.exec(text.trim()) ?? [];
  const name = word.toLowerCase();
  if (!isCommand(name)) return { question: text.trim() };
  if (rest === undefined) return { name: name === 'ask' ? 'help' : name };
  if (!WORDS[name]?.test(rest)) return { question: text.trim() };
  if (name === 'ask') return { question: rest };
  return name === 'human' ? { question: forPerson(rest) } : { name, rest };
}

/** A slash command leaves no message behind, so the question is posted for the answer to follow. */
async function ask(listening: Listening, origin: Origin, written: string): Promise<string | undefined> {
  const { web, names, listener, log } = listening;
  const { address, author } = origin;
  const heard = await listener.hears(origin);
  if (heard === 'no') return `${NOT_HEARD}: your id is ${author.id}, and this chat's is ${address.chat}.`;
  const text = await readable(written, names);
  const shown = clip(text, MAX_SHOWN_QUESTION);
  const giveBack = (why: string): string => `${why}\nYou asked: ${text}`;
  if (heard !== 'yes') return giveBack(heard === 'in_shadow' ? IN_SHADOW : CANNOT_CHECK);
  let ts: string;
  try {
    ts = await post(web, address, { kind: 'message', doc: doc(paragraph(strong(author.name), ' asked: ', shown)) });
  } catch (error) {
    const { failure, message } = toSendError(error);
    log.warn(address, `A question could not be posted. ${message}`);
    return giveBack(failure.kind === 'permanent' ? CANNOT_POST : FAILED);
  }
  try {
    const where = locate(address.chat, { ts });
    await listener.message({ ...origin, ...where, id: ts, sentAt: timeOf(ts), text, addressed: true, files: [] });
    return undefined;
  } catch (error) {
    log.error({ ...address, err: error }, 'A question could not be stored');
    // Left there, it would look as if an answer were on its way.
    await web.chat.delete({ channel: address.chat, ts }).catch(() => {});
    return giveBack(FAILED);
  }
}

async function run(listening: Listening, command: Command): Promise<string | undefined> {
  const { bot, names, listener } = listening;
  const origin: Origin = {
    account: bot.team,
    address: addressOf(command.channel_id),
    place: isDm(command.channel_id) ? 'dm' : 'chat',
    author: { id: command.user_id, name: await names.user(command.user_id) },
  };
  const parsed = parseCommand(command.text);
  if ('question' in parsed) return ask(listening, origin, parsed.question);
  const rest = parsed.rest && (await readable(parsed.rest, names));
  return listener.command({ ...origin, id: command.trigger_id, name: parsed.name, rest });
}

/** Answers `/agate` so that only its sender sees it: in the acknowledgement, or afterwards if that would be late. */
export async function onCommand(listening: Listening, command: Command, ack: Ack): Promise<void> {
  const { timing, log } = listening;
  const reply = run(listening, command)
    .catch((error: unknown) => {
      log.error({ chat: command.channel_id, err: error }, 'A command failed');
      return FAILED;
    })
    .then((text) => (text ? { response_type: 'ephemeral', ...literal(text) } : undefined));
  const prompt = await withDeadline({ timeoutMs: timing.ackMs }, () => reply).catch(() => 'late' as const);
  if (prompt !== 'late') return ack(prompt);
  await ack();
  const late = await reply;
  if (!late) return;
  const response = await fetch(command.response_url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(late),
    signal: AbortSignal.timeout(timing.callMs),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`Slack answered HTTP ${response.status} to the reply to a command.`);
}
