import type { Root } from 'mdast';

// What passes between a messenger and the database, in a form that belongs to no platform.

export interface Quote {
  author: string;
  text: string;
}

export interface Attachment {
  /** What `download` needs to find it again, after a restart too. Never a secret. */
  ref: string;
  name: string;
  bytes?: number;
  /** Recorded speech, as opposed to an audio file. */
  voice?: boolean;
}

/** A Markdown tree. Its `text`, `code` and `html` nodes are shown as they are, and nothing in it pings anyone. */
export type Doc = Root;

export interface Button {
  label: string;
  /** At most 64 ASCII characters. It comes back in a `Press`. */
  data: string;
  style?: 'primary' | 'danger';
}

export interface Replying {
  /** The id of the question that this begins to answer. A messenger that has no thread to show that by makes it a reply. */
  replyTo?: string;
}

/** One page from `paginate`, so it fits one message. */
export interface MessagePart extends Replying {
  kind: 'message';
  doc: Doc;
  /** At most five. */
  buttons?: Button[];
  /**
   * It will be removed again, so it should notify nobody. A channel that cannot find an uncertain attempt at one
   * refuses for good to send another.
   */
  isProgressNote?: true;
}

/** A file whose bytes are in the session's store. */
export interface StoredFile {
  /** For one that goes with an answer, where it is in the workspace. Attached again, it replaces its earlier self. */
  source?: string;
  id: string;
  name: string;
  bytes: number;
}
