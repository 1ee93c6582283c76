/**
 * The names of the messengers, as a type. Those here are the ones that the published hook types promise. Another
 * messenger adds its name from its own folder, with `declare module`.
 */
export interface Platforms {
  slack: true;
  discord: true;
  telegram: true;
}
export type Platform = keyof Platforms;

/** Where a conversation takes place, and so where its replies go. */
export interface Address {
  platform: Platform;
  /** A channel, group or DM. For a Discord thread, the channel that it belongs to. */
  chat: string;
  /** A Slack or Discord thread, or a Telegram forum topic. */
  thread?: string;
  /**
   * A thread that Agate opens itself, for alerts that have no post to answer under. It does so with a post of `title`,
   * once it has something to say. So the messenger has no id for the thread at first, and its session stands for it.
   */
  ownThread?: { sessionId: string; title?: string };
}

/** A terminal or an MCP host. Nothing is sent there: it reads the outcome from the timeline. */
export interface LocalAddress {
  platform: 'local';
  chat: string;
  thread?: undefined;
}

export type Place = Address | LocalAddress;

export interface Person {
  id: string;
  /** Chosen by the person, so it proves nothing. */
  name: string;
}

/** Who sent a message and where: all that is needed to find its binding and to reply. */
export interface Asker {
  person: Person;
  address: Place;
  dm: boolean;
  /** The chat's first id, if it has had another since. */
  formerChat?: string;
  /** Whether the asker of a turn was in each group when it began. That decides its desk, and gives them no right. */
  wasIn?: Record<string, boolean>;
}

export const addressKey = ({ platform, chat, thread }: Place): string =>
  thread === undefined ? `${platform}:${chat}` : `${platform}:${chat}/${thread}`;
