import type { Asker } from '../core/address.js';
import type { Entry } from '../core/authority.js';
import type { StoredFile } from '../core/content.js';
import type { Message } from '../core/messages.js';
import type { Observation, Reflection } from '../core/verdict.js';

// These shapes are stored in checkpoints: add optional fields, and change nothing else without a migration.

/** All that a session needs in order to go on. It is a fold of the checkpoint chain. */
export interface SessionState {
  /** Goes up when history is replaced, by a compaction or a reset. Within a generation, messages are only appended. */
  generation: number;
  messages: Message[];
  /** The messages before this position are sent without their images and reasoning. */
  plainBefore: number;
  /** The model that has seen personal data in this history. No other may be shown it. */
  personalTo?: string;
  turn?: Turn;
}

export interface Turn {
  opening: Opening;
  progress: Progress;
}

/** What is fixed when a turn begins. */
export interface Opening {
  id: string;
  /** The last of its senders. All of them matched the same binding. */
  asker: Asker;
  agent: string;
  entry: Entry;
  request: string;
}

export interface Progress {
  /** The position of the turn's first message. */
  from: number;
  /** How many tool batches it has proposed. Operation ids derive from this. */
  batches: number;
  /** How many candidates have been sent back for repair. */
  repairs: number;
  /** Active time and rounds. A reviewer's instruction starts them, and the repairs, afresh. */
  used: { ms: number; rounds: number; repairs: number };
  /** `tokens` counts only the calls that have no price. */
  spent: { usd: number; tokens: number };
  streak: Streak;
  /** They go with the answer. */
  files: StoredFile[];
  /** What reviewers have asked for, oldest first. */
  revisions?: string[];
  reflection?: Reflection;
  /** The start of each of its tool results that a summary has replaced. A judge goes by these, not by the summary. */
  compacted?: Observation[];
  /** No other is paid for in this turn, unless the provider refuses the prompt. */
  summaryFailed?: boolean;
  /** The provider has refused a request that held images or reasoning. */
  refusedRich?: boolean;
  awaiting?: { for: 'review'; id: string } | { for: 'children' };
}

export interface Streak {
  /** A hash of the last batch's calls and results. */
  signature: string;
  identical: number;
  failures: number;
}

export const blankState = (generation = 0): SessionState => ({ generation, messages: [], plainBefore: 0 });

export const newProgress = (from: number): Progress => ({
  from,
  batches: 0,
  repairs: 0,
  used: { ms: 0, rounds: 0, repairs: 0 },
  spent: { usd: 0, tokens: 0 },
  streak: { signature: '', identical: 0, failures: 0 },
  files: [],
});

/** Messages and openings are never changed in place, so a copy can share them. */
export const copyState = (state: SessionState): SessionState => ({
  ...state,
  messages: [...state.messages],
  turn: state.turn && { opening: state.turn.opening, progress: structuredClone(state.turn.progress) },
});
