// What every `Channel` must do. A messenger's test file calls `describeChannel(name, startHarness)`, and each test
// gets a fresh harness: a stand-in server, and the few things that a person or the network can do to it.
import { describe } from 'vitest';
import type { Channel } from '../../libs/channels/channel.js';
import type { Address } from '../../libs/core/address.js';
import type { Log } from '../../libs/core/log.js';
import { describeBots } from './conformance/bots.js';
import { describeConnection } from './conformance/connection.js';
import { describeGroups } from './conformance/groups.js';
import { describePresses } from './conformance/presses.js';
import { describeReceiving } from './conformance/receiving.js';
import { describeSending } from './conformance/sending.js';

export interface Harness {
  /**
   * A new channel on this stand-in, not yet running. A test may make several, one after another, as restarts. Its
   * back-off is a few milliseconds, and it gives up on a silent request or connection within about a second.
   */
  createChannel(log: Log): Channel;
  /** Its tokens, which no error, log line or attachment may hold. */
  secrets: string[];
  /** What `Incoming.account` should be. */
  account: string;
  /** The id of the person who writes and presses. */
  user: string;
  /** The ids by which the bot itself, and the other bot that writes, would be listed. */
  bots: { own: string[]; other: string };
  can: Capabilities;
  /** A group that starts empty, and an id of the same form that names none. */
  groups: { known: string; unknown: string };

  /** The person writes. The message reaches a running channel, and a later one by the platform's own means. */
  say(message: Saying): Said | Promise<Said>;
  /** A new thread or topic that has a first message. Saying things in it may report that message too. */
  openThread(): Address | Promise<Address>;
  /** The person joins or leaves the known group, which the bot may read from then on. */
  setMember(isMember: boolean): unknown;
  /** The person edits a message of theirs. */
  editMessage(message: Said, text: string): unknown;
  /** The person presses a button of a message that the bot sent. */
  press(at: Address, messageId: string, label: string): unknown;
  /** All that the person has been told in answer to presses and forms. */
  toldToPresser(at: Address): string[];
  /** All the text of the form that the person has open, its initial value included. Nothing if none is. */
  openForm(at: Address): string | undefined;
  submitForm(at: Address, text: string): unknown;

  /** The bot's messages at exactly this address, oldest first. */
  shown(at: Address): Shown[];
  /** Whether the bot has shown that it is working on that message. */
  isBusy(message: Said): boolean;

  /** Fails the next call that posts a message. */
  failNextSend(fault: SendFault): unknown;
  /** Cuts the connection, and fails attempts to make another until the returned function is called. */
  cutConnection(): () => unknown;
  /** The present connection stays open, but nothing more comes through it. A new one works. */
  stallConnection(): unknown;
  /** From now on the token is refused, by every call. */
  revokeToken(): unknown;
  /** Stops the stand-in, so that connections are refused. May be called twice. */
  close(): Promise<unknown>;
}

export interface Capabilities {
  /** `history` reads a thread. Otherwise it is empty. */
  history: boolean;
  /** A send that may have arrived is found or de-duplicated. Otherwise it is sent again with a mark. */
  exactlyOnce: boolean;
  /** A reply to a message carries it as `quote`, and a reply to the bot is `addressed`. */
  replies: boolean;
  /** A message at the top level of a channel has the address of a thread. */
  opensThreads: boolean;
  /** The listener is told when someone joins or leaves a group. */
  announcesMembers: boolean;
}

export interface Saying {
  text: string;
  /** The person's DM with the bot, the top level of a channel or group, or a result of `openThread`. */
  in: 'dm' | 'chat' | Address;
  /** Puts a mention of the bot before the text. */
  mention?: boolean;
  /** Another bot writes instead. */
  bot?: boolean;
  /** The id of a message to reply to. Used only with `can.replies`. */
  replyTo?: string;
  file?: { name: string; data: Uint8Array };
}

/** What `Incoming.id` and `Incoming.address` should be. */
export interface Said {
  id: string;
  address: Address;
}

export interface Shown {
  id: string;
  /** As a reader sees it, without the buttons' labels. Markup that the platform reads may be left in. */
  text: string;
  /** Labels. */
  buttons: string[];
  files: { name: string; data: Uint8Array }[];
  /** Whom the platform would notify because of it. */
  pings: string[];
  /** Whether the platform was left free to preview its links. */
  unfurls: boolean;
}

export type SendFault =
  /** 429, with a wait of 30 seconds. */
  | 'rate_limit'
  /** 500, with no effect. */
  | 'server_error'
  /** The connection is cut, with no effect. */
  | 'lost_request'
  /** The message is posted, and the connection is cut before the response. */
  | 'lost_response'
  /** No effect, and no response ever. */
  | 'silence'
  /** The platform's refusal of formatting. Where it has none, do nothing. */
  | 'bad_markup'
  /** The bot may not post there. */
  | 'forbidden';

export type StartHarness = () => Promise<Harness>;

export function describeChannel(name: string, startHarness: StartHarness) {
  describe(`${name} as a Channel`, () => {
    describeReceiving(startHarness);
    describeBots(startHarness);
    describeGroups(startHarness);
    describeSending(startHarness);
    describePresses(startHarness);
    describeConnection(startHarness);
  });
}
