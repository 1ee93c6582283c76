import type { ToolPolicy } from '../config/config.js';
import type { Asker } from '../core/address.js';
import type { StoredFile } from '../core/content.js';
import type { Message } from '../core/messages.js';
import type { Principal } from '../core/principal.js';
import type { DeliverableReason } from '../core/termination.js';
import type { ToolStep } from '../core/tool-step.js';
import type { Trigger } from '../core/trigger.js';
import type { Observation, Reflection } from '../core/verdict.js';
import type { Visibility } from '../core/visibility.js';
import type { Waiting } from '../core/waiting.js';

// These shapes are stored in checkpoints: add optional fields, and change nothing else without a migration.

/** All that a session needs in order to go on. It is a fold of the checkpoint chain. */
export interface SessionState {
  /** Goes up when history is replaced, by a compaction or a reset. Within a generation, messages are only appended. */
  generation: number;
  /** The history of all its people and agents. No model is shown it but through `historyFor`. */
  messages: HistoryMessage[];
  /** The messages before this position are sent without their images and reasoning. */
  plainBefore: number;
  /** The turns that have not ended, oldest first: any number whose answers are held, and at most one other. */
  turns: OpenTurn[];
}

export type HistoryMessage = Message & {
  /** The turn that added it. */
  turnId?: string;
  visibleTo?: Visibility;
};

export interface OpenTurn {
  opening: Opening;
  progress: Progress;
}

/** What a turn is about. It is fixed when the turn begins, and only a correction replaces it. */
export interface Opening {
  id: string;
  trigger: Trigger;
  principal: Principal;
  /** Who sent its messages, and where. */
  asker: Asker;
  agent: string;
  request: string;
  /** The `seq` of its first and last messages in the inbox. Missing for a turn that began in format 1. */
  firstSeq?: number;
  lastSeq?: number;
  /** The messenger's id for the last of them, to which the answer replies. Missing unless a chat message began it. */
  questionId?: string;
}

export interface Progress {
  /** How many tool batches it has proposed. Operation ids derive from this. */
  batches: number;
  /** How many candidates have been sent back for repair. */
  repairs: number;
  /** Active time and rounds. A reviewer's instruction starts them, and the repairs, afresh. */
  used: { ms: number; rounds: number; repairs: number };
  /** On its own calls. `tokens` counts only those that have no price. */
  spent: { usd: number; tokens: number };
  /** The sessions of its sub-agents, and what those that have reported to it spent. */
  children?: { sessionIds: string[]; spent: Progress['spent'] };
  /** Set once it has been shown something that only its principal may see. */
  isPrivate?: true;
  /** Set once it has been shown personal data, to the one model that may see its work from then on. */
  personalTo?: string;
  streak: Streak;
  /** How often each tool has given a result, in the order of first use. */
  steps?: ToolStep[];
  /** The calls of the latest batch that a correction held back. `signature` is a hash of the tool and its input. */
  heldBack?: { operationId: string; signature: string }[];
  /** The operation ids that calls of the latest batch have taken over from those, by their place in the batch. */
  takenOver?: Record<number, string>;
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
  /** The model has chosen to send nothing. */
  staysSilent?: true;
  waiting?: Waiting;
  /** Missing for a turn that an earlier release began. */
  grant?: Grant;
  /** Set from a provider's failure until a call succeeds that is not for a summary. */
  trouble?: ProviderTrouble;
  /** A provider's outage has lasted longer than the turn would wait. */
  metLongOutage?: true;
  /** Until when it waits for its asker to sign in to each MCP server, in milliseconds since 1970. */
  signInsUntil?: Record<string, number>;
  /** The `seq` of its rows in the inbox, while it is parked before it has read them. */
  unread?: number[];
  /** What it has heard in voice notes so far, by upload, while it is parked for the next one. */
  transcripts?: Record<string, string>;
  /** An answer that has yet to be judged. It is stored only while the turn is parked. */
  unjudged?: Candidate;
  /** What became of other people's held answers while it was at work. These join the history when it is done. */
  meanwhile?: HistoryMessage[];
}

/** The most that a turn may do: its agent's rights when it began. A later config can only narrow them. */
export interface Grant {
  tools: ToolPolicy;
  /** By `addressKey`. */
  sendTo: string[];
  knowledge: string[];
  /** The names of the MCP servers. */
  servers: string[];
}

export interface Candidate {
  reason: DeliverableReason;
  text: string;
}

export interface ProviderTrouble {
  /** When it began, in milliseconds since 1970. It is moved on by any time for which the turn is woken too late. */
  since: number;
  /** While the turn is parked, when it is to try again. */
  retryAt?: number;
  /** How often the turn has been parked for it. */
  waits: number;
  /** How many of the turn's own calls have failed, as opposed to being held back by a pause. */
  failures: number;
  /** How many of those had a reply that could not be read. */
  badReplies?: number;
  /** How many of the others hung before they failed. */
  hangs?: number;
}

export interface Streak {
  /** A hash of the last batch's calls and results. */
  signature: string;
  identical: number;
  failures: number;
}

export const blankState = (generation = 0): SessionState => ({ generation, messages: [], plainBefore: 0, turns: [] });

export const newProgress = (): Progress => ({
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
  turns: state.turns.map(({ opening, progress }) => ({ opening, progress: structuredClone(progress) })),
});

export const isHeld = ({ progress }: OpenTurn): boolean => progress.waiting?.for === 'release';

export const findTurn = ({ turns }: SessionState, id: string): OpenTurn | undefined =>
  turns.find(({ opening }) => opening.id === id);
