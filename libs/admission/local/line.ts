import type { Ruled } from '../../review/decide.js';
import type { SessionStatus } from '../../store/progress.js';
import type { Outcome, PersonAction, Spend, ToolStatus } from '../../store/records.js';
import type { Review } from '../../store/reviews.js';
import type { Control } from '../commands.js';

/**
 * One conversation with a terminal or an MCP host. It is the same in this process as over a daemon's socket, so all
 * that passes here is plain data.
 */
export interface Line {
  /** Comes first, and once. */
  open(wanted: Wanted): Promise<Opened>;
  send(text: string, options?: { skipVerify?: boolean }): Promise<void>;
  look(): Promise<View>;
  /** Whether a review is still undecided. */
  isOpen(reviewId: string): Promise<boolean>;
  decide(reviewId: string, action: PersonAction, input?: string): Promise<Ruled>;
  command(name: Control, rest?: string): Promise<string | undefined>;
  /** The bytes of a file that came with an answer. */
  file(id: string): Promise<Uint8Array | undefined>;
  /** Denies the calls that wait for approval, and stops the turn. A held answer stays for `agate review`. */
  close(): Promise<void>;
}

export interface Wanted {
  /** It decides the mode. `chat` and `ask` have a person to ask, and `mcp` has none. */
  entry: 'chat' | 'ask' | 'mcp';
  agent?: string;
  /** A session's id, or `true` for the latest chat. */
  resume?: string | true;
}

export interface Opened {
  sessionId: string;
  agent: string;
  mode: 'IPC' | 'REPL' | 'HEADLESS';
  /** How a resumed conversation ended. */
  earlier: { from: 'person' | 'agent'; text: string }[];
}

export type News =
  { type: 'tool'; tool: string; status: ToolStatus } | { type: 'outcome'; outcome: Outcome; spent: Spend };

export interface View {
  status: SessionStatus;
  /** Since the last look. */
  news: News[];
  /** What waits for a person, once no turn is running. */
  reviews: Review[];
}
