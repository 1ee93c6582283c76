import type { Address, Person, Platform } from '../core/address.js';
import type { Attachment, MessagePart, Quote, Replying } from '../core/content.js';

export type { Attachment, Button, Doc, MessagePart, Quote } from '../core/content.js';

/** One bot on one messenger. It translates, and decides nothing: who is heard and what is said is settled above it. */
export interface Channel {
  readonly platform: Platform;
  /**
   * Connects, catches up on what was missed, and listens until the signal aborts. A connection that fails or goes
   * stale is rebuilt with capped back-off, for ever, so this never rejects: `health` and the log say what is wrong.
   */
  run(listener: Listener, signal: AbortSignal): Promise<void>;
  health(): Health;

  /** Makes one attempt and returns the message's id. Rejects only with a `SendError`, within a bounded time. */
  send(to: Address, part: Part, attempt: Attempt): Promise<string>;
  /** Replaces a message's text and buttons. Repeating an edit is harmless. Fails as `send` does. */
  edit(at: Address, messageId: string, part: MessagePart): Promise<void>;
  /** A message that is already gone counts as removed. Fails as `send` does. */
  remove(at: Address, messageId: string): Promise<void>;
  /**
   * Shows, or stops showing, that the bot is working on a message. While it works, this is called again every few
   * seconds. Fails as `send` does.
   */
  showBusy(at: Address, messageId: string, busy: boolean): Promise<void>;

  /** The last `limit` messages of a thread before the given one, oldest first. Where they cannot be read, at most its title. */
  history(thread: Address, beforeMessageId: string, limit: number): Promise<Quote[]>;
  /**
   * Says for each group whether this person is in it, or why that cannot be read. It never rejects, and takes a bounded
   * time. A messenger that has guests also takes `MEMBERS` as a group.
   */
  isMember(userId: string, groups: readonly string[]): Promise<Map<string, boolean | SendError>>;
  /** Rejects with a `DownloadError`, and reads no further than `maxBytes`. */
  download(file: Attachment, maxBytes: number, signal: AbortSignal): Promise<Uint8Array>;
}

/** `up` means caught up, with recent proof that the connection works. A `problem` names its fix. */
export type Health = { state: 'connecting' } | { state: 'up' } | { state: 'down'; problem: string };

/** What a channel reports to. A rejection means that nothing was stored. */
export interface Listener {
  /**
   * Resolves once the message is stored or ignored: acknowledge it only then. Repeats are harmless. Calls may overlap,
   * and those of one conversation are stored in the order in which they were made.
   */
  message(message: Incoming): Promise<void>;
  /** A Slack or Discord slash command other than `ask`. Resolves to plain text that only its sender is shown. */
  command(command: SlashCommand): Promise<string>;
  /** A message has been deleted, by anyone. Of the address only the chat counts. */
  deleted(message: Pick<Incoming, 'account' | 'address' | 'id'>): Promise<void>;
  press(press: Press): Promise<PressReply>;
  /** Whether this person may talk to the bot there. `/ask` checks it before it opens a thread. */
  hears(origin: Origin): Promise<'yes' | 'no' | 'in_shadow' | 'unknown'>;
  /** These people have joined or left a group. Not every messenger says so. */
  groupChanged(group: string, userIds: string[]): Promise<void>;
  /** The id under which another bot is listed for a chat. Without one, its post is not reported. */
  listedAs(bot: OtherBot, where: Pick<Origin, 'address' | 'place'>): string | undefined;
  /** Where to look for messages that came while nobody was listening. Nothing, on the very first start. */
  gap(): Promise<Gap | undefined>;
  /** A chat has a new id, as when a Telegram group becomes a supergroup. */
  moved(account: string, fromChat: string, toChat: string): Promise<void>;
}

export interface Origin {
  /** The Slack workspace, or the Discord or Telegram bot. */
  account: string;
  /** For a message in a Slack or Discord channel, `thread` is the one that a reply to it would open. */
  address: Address;
  /** `chat` is the top level of a channel or group. */
  place: 'dm' | 'chat' | 'thread';
  author: Person;
}

/** Whatever posts and is neither a person nor this bot: an app, a workflow, a webhook or a Telegram channel. */
export interface OtherBot {
  /** Every id by which an operator may list it, the most exact first. */
  ids: string[];
  name: string;
}

/** A message from a person or a listed bot. The bot's own messages and service messages are never reported. */
export interface Incoming extends Origin {
  /**
   * Set if a listed bot wrote it, and `author.id` is then the id that `listedAs` gave. It is a `reply` if it was sent
   * as a reply to a message. A bot's edits are not reported.
   */
  fromBot?: 'post' | 'reply';
  /** Unique within the chat. */
  id: string;
  sentAt: Date;
  /** Mentions, channels and links are readable, a leading mention of the bot is gone, and `/stop@bot` is `!stop`. */
  text: string;
  /** It mentions the bot, replies to it, or is a command of the platform's own. */
  addressed: boolean;
  /** It plainly speaks to another person: it begins by mentioning them or replies to them, and does not mention the bot. */
  addressesOthers?: true;
  /** Its author has changed it. An edit is reported, under the message's own id, only if it addresses the bot. */
  edited?: true;
  /** It is in a thread that hangs from earlier messages although it is in a DM, so `history` has something to give. */
  hasEarlier?: true;
  /** The id of the bot's own message that it replies to, on a messenger that does not answer in threads. */
  repliesTo?: string;
  /** The message that it replies to or quotes. */
  quote?: Quote;
  /** Its own, and then those of the message that it quotes. */
  files: IncomingFile[];
  /** One of several messages that the person sent as a single album. */
  inAlbum?: boolean;
}

export interface IncomingFile extends Attachment {
  /** It belongs to the quoted message, so the question may not be about it. */
  quoted?: boolean;
}

/** Never a voice note, whose transcript would count as the words of the one who quotes it. */
export const asQuoted = ({ ref, name, bytes }: Attachment): IncomingFile => ({ ref, name, bytes, quoted: true });

export const COMMANDS = {
  ask: 'Ask a question',
  stop: 'Stop the current work, or withdraw a held answer',
  new: 'Start afresh, without the earlier conversation',
  status: 'Show what is happening in this conversation',
  why: 'Explain the last outcome',
  human: 'Hand your question over to a person',
  memory: 'List or delete what is remembered in this chat',
  disconnect: 'List or end your sign-ins to other services',
  console: 'Get a link that signs you in to the console, if you are a reviewer',
  help: 'Show what you can do here',
} as const;
export type CommandName = keyof typeof COMMANDS;

/** The reply to a question that is given by slash command in a chat that is in shadow. */
export const IN_SHADOW =
  'I am on trial here, so I neither answer questions nor pass them on yet. Please ask the people in this chat.';

/** A `/human` with words is posted like an `/ask`, as this message, so that the person's answer has a question to follow. */
export const forPerson = (question: string): string => `!human ${question}`;

/** At the top level of a channel, its address has no `thread`. */
export interface SlashCommand extends Origin {
  id: string;
  name: Exclude<CommandName, 'ask'>;
  /** The words after its name. */
  rest?: string;
}

export interface Press {
  /** Where the button is. */
  address: Address;
  user: Person;
  data: string;
  /** What the person wrote, when an earlier press of this button was answered with a form. */
  input?: string;
}

/** Plain text for the one who pressed, or a form to fill in: a modal in Slack and Discord, a reply in Telegram. */
export type PressReply = { say: string } | { form: { title: string; label: string; initial?: string } };

export interface Gap {
  since: Date;
  /** The bound chats, and the DMs and threads that have had a session lately. */
  places: Address[];
}

export interface FilePart extends Replying {
  kind: 'file';
  name: string;
  data: Uint8Array;
}

export type Part = MessagePart | FilePart;

export interface Attempt {
  /** The same for every attempt at this part: 24 hexadecimal digits. */
  id: string;
  /**
   * Set when an attempt made at this time may have arrived. The channel then finds that message instead of sending a
   * second one or, where the platform makes that impossible, marks the new one as a possible repeat.
   */
  uncertainSince?: Date;
  /** Throws if another gateway may have the part by now. A channel makes the send itself `whileLive`. */
  assertLive?(): void;
}

export type SendFailure =
  /** Nothing arrived. Try again, after `afterMs` if the platform named a wait. */
  | { kind: 'retry'; afterMs?: number }
  /** It may have arrived. */
  | { kind: 'unknown' }
  /** It never will: the bot is blocked, the thread is gone, or a permission is missing. */
  | {
      kind: 'permanent';
      /** The message to change was left behind when its chat got a new id. A new message would arrive. */
      chatMoved?: true;
      /** The thread has been deleted. A message in the chat itself would arrive. */
      threadGone?: true;
    };

/** Its message is for the log, and gives the remedy where there is one. */
export class SendError extends Error {
  override readonly name = 'SendError';

  constructor(
    readonly failure: SendFailure,
    message: string,
  ) {
    super(message);
  }
}

/** Its message is for the log, and gives the remedy where there is one. */
export class DownloadError extends Error {
  override readonly name = 'DownloadError';

  constructor(
    readonly kind: 'too_large' | 'unreadable',
    message: string,
  ) {
    super(message);
  }
}
