import type { BatchCall } from '../agent/batch.js';
import type { OpenTurn, SessionState } from '../agent/state.js';
import { copyState, findTurn, isHeld } from '../agent/state.js';
import { partsFor } from '../channels/parts.js';
import type { Config } from '../config/config.js';
import { derivedId } from '../core/ids.js';
import type { Redact } from '../core/secrets.js';
import { clip } from '../core/text.js';
import { destinationOf } from '../core/trigger.js';
import { NO_SPEND, plus } from '../spending/budget.js';
import type {
  HookBlock,
  NewPart,
  Outcome,
  Spend,
  TimelineEntry,
  TimelineEvent,
  UnsavedCall,
} from '../store/records.js';
import type { NewReview } from '../store/reviews.js';
import type { Write } from '../store/store.js';
import { conductOf } from './conduct.js';
import { aboutEarlier } from './notices.js';

/** A session as it will be after its next commit, and all that goes into that transaction. */
export interface Draft {
  state: SessionState;
  /** The `seq` of each inbox row that has been dealt with under this lease. */
  taken: Set<number>;
  /** The calls that an earlier holder paid for and never saved, until their turn is opened again. */
  lostCalls: UnsavedCall[];
  ended: EndedTurn[];
  parts: NewPart[];
  reviews: NewReview[];
  entries: TimelineEntry[];
  writes: Write[];
  /** Another session that becomes due with the commit. */
  wakes?: string;
}

export interface EndedTurn extends OpenTurn {
  outcome: Outcome;
  /** The calls that had no result when it was stopped. */
  cutOff: BatchCall[];
}

/** Ends a run by changing a copy of its draft, so that it leaves no trace if a /stop gets in first. */
export type Ending = (draft: Draft) => void | Promise<void>;

export const nothingToWrite = (): Omit<Draft, 'state' | 'taken' | 'lostCalls'> => ({
  ended: [],
  parts: [],
  reviews: [],
  entries: [],
  writes: [],
});

export const copyDraft = ({ state, taken, lostCalls, ended, parts, reviews, entries, writes }: Draft): Draft => ({
  state: copyState(state),
  taken: new Set(taken),
  lostCalls: [...lostCalls],
  ended: [...ended],
  parts: [...parts],
  reviews: [...reviews],
  entries: [...entries],
  writes: [...writes],
});

export function turnIn({ state }: Draft, id: string): OpenTurn {
  const turn = findTurn(state, id);
  if (!turn) throw new Error(`The session has no open turn ${id}`);
  return turn;
}

export function record(draft: Draft, { opening }: OpenTurn, event: TimelineEvent): void {
  draft.entries.push({ turnId: opening.id, at: new Date(), event });
}

/** Puts an event at the head of a turn's timeline, ahead of any calls that were made before its prompt was ready. */
export function recordStart({ entries }: Draft, { opening }: OpenTurn, event: TimelineEvent): void {
  const first = entries.findIndex(({ turnId }) => turnId === opening.id);
  entries.splice(first < 0 ? entries.length : first, 0, {
    turnId: opening.id,
    at: entries[first]?.at ?? new Date(),
    event,
  });
}

const REASON_CHARACTERS = 2000;

/** A hook's refusal as it may be recorded. */
export const redacted = (block: HookBlock, { redact }: { redact: Redact }): HookBlock => ({
  ...block,
  reason: block.reason && clip(redact(block.reason), REASON_CHARACTERS),
});

/** Whether other turns have come since this one's answer was held. */
export function isOvertaken({ state }: Draft, turn: OpenTurn): boolean {
  const isAnotherAtWork = state.turns.some((each) => !isHeld(each));
  return isHeld(turn) && (isAnotherAtWork || state.messages.at(-1)?.turnId !== turn.opening.id);
}

/** The fixed text that goes ahead of what a turn says, where it would not be plain what it is about. */
export function prefaceOf(draft: Draft, turn: OpenTurn): string | undefined {
  const { trigger, asker } = turn.opening;
  if (trigger.kind === 'schedule') return trigger.preface;
  return isOvertaken(draft, turn) ? aboutEarlier(asker.person.name) : undefined;
}

/** Queues a notice for the turn's asker, unless the turn is a quiet one. One with the same `seed` is sent only once. */
export function tell(
  { config }: { config: Config },
  draft: Draft,
  turn: OpenTurn,
  text: string,
  seed: string,
  to = destinationOf(turn.opening),
): void {
  const { opening } = turn;
  if (conductOf(config, opening).isQuiet) return;
  const whole = [prefaceOf(draft, turn), text].filter(Boolean).join('\n');
  draft.parts.push(...partsFor(to, whole, derivedId(opening.id, seed), opening.id));
}

/** What a turn has spent, with the sub-agents that have reported to it. */
export const spentBy = ({ progress }: OpenTurn): Spend => plus(progress.spent, progress.children?.spent ?? NO_SPEND);
