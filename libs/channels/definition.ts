import type { MessengerSchema } from '../config/catalog.js';
import type { MessengerSettings } from '../config/config.js';
import type { Log } from '../core/log.js';
import type { Channel } from './channel.js';
import type { Block } from './markdown/blocks.js';
import type { Probe } from './probe.js';

/**
 * What a messenger is, declared once in its own folder. Every command loads every definition, so a definition reaches
 * its SDK only through `import()`.
 */
export interface MessengerDefinition<Token extends string = string> extends MessengerSchema<Token> {
  /** The sentence that `!help` ends with: how else the commands can be given here. */
  commandHint: string;
  /** Whether a thread can be hidden from some who read its channel. */
  threadsMayBePrivate: boolean;
  /** Whether catching up reads recent history, and so may offer an old message again. */
  readsHistoryBack: boolean;
  /** The `chat` by which `send` reaches a person's DM, where that is not the person's own id. */
  directChat?(userId: string): string;
  /**
   * Renders a page and gives the share of one message's limits that it takes. It must count the escaped plain text
   * too, which is sent if the markup is refused.
   */
  fill(page: Block[]): number;
  guide: SetupGuide<Token>;
  probe(settings: MessengerSettings<Token>): Promise<Probe>;
  open(settings: MessengerSettings<Token>, log: Log): Promise<Channel>;
}

export const BOT_IDS_ARE_LOGGED = 'Agate logs the id of a bot that posts in a bound chat and is not listed.';

/** What `agate init` says and does on this messenger. */
export interface SetupGuide<Token extends string> {
  /** Tells how to make the bot and get its tokens. */
  introduce(terminal: GuideOutput): Promise<void>;
  /** Tells how to bring the bot into a chat, and gives the wording of the request to write a code there. */
  invite(settings: MessengerSettings<Token>, terminal: GuideOutput): Promise<(code: string) => string>;
  /** Keeps the codes from being delivered again. */
  tidy?(settings: MessengerSettings<Token>): Promise<void>;
}

export interface GuideOutput {
  say(text: string): void;
  /** Prints with no margin, so that the text can be copied. */
  quote(text: string): void;
}
