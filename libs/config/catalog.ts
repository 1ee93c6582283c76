import type { Platform } from '../core/address.js';
import type { ToolManifest } from '../core/tool-manifest.js';

/** The messengers and tools that a configuration may name. They are declared above this folder, so apps hand them in. */
export interface Catalog {
  messengers: readonly MessengerSchema[];
  tools: readonly ToolManifest[];
}

/** How an operator configures a messenger: the part of its definition that the config checks read. */
export interface MessengerSchema<Token extends string = string> {
  platform: Platform;
  /** Its name in a sentence. */
  label: string;
  /** The messenger is on when all of these are set. Each is a secret, and `agate init` asks for them in this order. */
  tokens: Record<Token, TokenVariable>;
  apiRoot: ApiRootVariable;
  ids: IdFormats;
  /** Whether a message at the top of a channel is answered in a new thread, so that the top is no conversation. */
  answersInThreads: boolean;
  /** Whether a chat can hold guests and people of other organisations, whom `users: members` leaves out. */
  hasGuests?: boolean;
}

export interface TokenVariable {
  variable: string;
  /** How `agate init` asks for it. */
  question: string;
  /** What such a token starts with, where that tells it from the messenger's others. */
  prefix?: string;
  /** Says what is wrong with a value that cannot be this token. */
  flaw?(value: string): string | undefined;
}

/** Where the messenger's API is. Tests point it at a stand-in. */
export interface ApiRootVariable {
  variable: string;
  default: string;
  /** Turns the root, which has no trailing slash, into the form that the SDK takes. */
  forSdk?(root: string): string;
}

export type IdKind = 'chat' | 'thread' | 'user' | 'bot' | 'group';

export interface IdFormat {
  pattern: RegExp;
  howToFind: string;
}

export interface IdFormats extends Record<Exclude<IdKind, 'bot' | 'group'>, IdFormat> {
  /** Missing if the messenger does not deliver the posts of other bots. */
  bot?: IdFormat;
  /** Missing if the messenger has nothing that `group:ID` could name. */
  group?: IdFormat;
  /** Corrects a harmless slip in a typed id, before it is matched. */
  normalize?(typed: string): string;
  /** A thread id that stands for the chat itself. */
  mainThread?: string;
  /** Matches the chat id of a DM, where the id tells. */
  dmChat?: RegExp;
}
