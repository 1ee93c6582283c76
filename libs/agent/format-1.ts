import type { Entry } from '../core/entry.js';
import { triggerFromEntry } from '../core/entry.js';
import { derivedId } from '../core/ids.js';
import type { Message } from '../core/messages.js';
import { textOf, toolCallsOf } from '../core/messages.js';
import { principalKey, principalOf } from '../core/principal.js';
import type { Visibility } from '../core/visibility.js';
import { NOBODY } from '../core/visibility.js';
import type { Waiting } from '../core/waiting.js';
import type { BatchCall } from './batch.js';
import { openCalls } from './batch.js';
import type { Delta } from './delta.js';
import type { HistoryMessage, Opening, Progress, SessionState } from './state.js';

// Checkpoints are hashed and never rewritten, so those of format 1 are upgraded each time that they are read.

export interface Format1Delta extends Pick<Delta, 'parent' | 'base' | 'plainBefore'> {
  append: Message[];
  personalTo?: string;
  /** Set when a turn begins, and repeated on a base. */
  opened?: Pick<Opening, 'id' | 'asker' | 'agent' | 'request'> & { entry: Entry };
  /** Missing when no turn is open. `from` is the position of the turn's first message. */
  progress?: Progress & { from: number; awaiting?: { for: 'review'; id: string } | { for: 'children' } };
}

/** The notes that hold a model's own words. */
const WRITTEN_BY_A_MODEL = /^<agate>(Summary of the conversation|This draft of yours|Working notes)/;

function wasShownInChat(message: Message): boolean {
  switch (message.role) {
    case 'user':
      return !(message.fromAgate && WRITTEN_BY_A_MODEL.test(textOf(message.content)));
    case 'assistant':
      return message.prefix === undefined && toolCallsOf(message.content).length === 0;
    case 'tool':
      return false;
  }
}

/**
 * Format 1 merged people's messages into one turn, and showed every turn all results. So where there may have been
 * several people, old work is shown to no later turn.
 */
function visibilityOf(opening: Opening | undefined, personalTo: string | undefined): Visibility {
  if (!opening?.asker.dm) return { ...NOBODY, personalTo };
  return { agent: opening.agent, principal: principalKey(opening.principal), personalTo };
}

function upgradeOpening({ entry, ...opening }: NonNullable<Format1Delta['opened']>): Opening {
  return { ...opening, trigger: triggerFromEntry(entry), principal: principalOf(opening.asker) };
}

/** Format 1 did not say what a review was about, but the history does: a held answer leaves no call open. */
function waitForReview(reviewId: string, calls: readonly BatchCall[]): Waiting {
  if (calls.length === 0) return { for: 'release', reviewId };
  const isAboutEffect = calls.some(({ operationId }) => derivedId(operationId, 'effect') === reviewId);
  return { for: isAboutEffect ? 'settlement' : 'approval', reviewId };
}

/**
 * A compaction in the middle of a turn left a summary, and then that turn's question. The turn has to keep the summary,
 * or it would repeat its first steps. A turn's messages begin with its question, so the two change places.
 */
function withOwnSummary(messages: HistoryMessage[]): HistoryMessage[] {
  const [summary, question, ...rest] = messages;
  return summary && question ? [question, { ...summary, turnId: question.turnId }, ...rest] : messages;
}

export function upgradeDelta(old: Format1Delta, before: SessionState): Delta {
  const { parent, base, plainBefore, personalTo, opened } = old;
  const opening = opened ? upgradeOpening(opened) : before.turns[0]?.opening;
  const marked = old.append.map(
    (message, index): HistoryMessage => ({
      ...message,
      turnId: before.messages.length + index >= (old.progress?.from ?? 0) ? opening?.id : undefined,
      visibleTo: wasShownInChat(message) ? undefined : visibilityOf(opening, personalTo),
    }),
  );
  const append = base && old.progress?.compacted?.length ? withOwnSummary(marked) : marked;
  const delta: Delta = { format: 2, parent, base, append, plainBefore, turns: [] };
  if (!opening || !old.progress) return delta;

  const { from: _, awaiting, ...kept } = old.progress;
  const progress: Progress = { ...kept, personalTo };
  if (awaiting?.for === 'review') {
    const state = { ...before, messages: [...before.messages, ...append] };
    progress.waiting = waitForReview(awaiting.id, openCalls(state, { opening, progress }));
  } else {
    progress.waiting = awaiting;
  }
  return { ...delta, turns: [{ id: opening.id, opening, progress }] };
}
