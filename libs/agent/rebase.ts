import { agateNote } from '../core/messages.js';
import { clip } from '../core/text.js';
import type { Observation } from '../core/verdict.js';
import type { Visibility } from '../core/visibility.js';
import { isSummary } from './compaction.js';
import { askedIn, HELD_NOTE, historyFor, isVisible, personalModelOf, privateTo } from './history.js';
import type { HistoryMessage, OpenTurn, SessionState } from './state.js';
import { isHeld } from './state.js';
import { observationsOf } from './transcript.js';
import { resultsAfter } from './view.js';

/** Messages that are summarised together, because the same turns may see them all. */
export interface Stretch {
  messages: HistoryMessage[];
  visibleTo?: Visibility;
}

const KEPT_OBSERVATIONS = 60;
const STILL_WORKING = agateNote('You are still working on that request. The summary covers your first steps on it.');

/**
 * Sorts the messages that a turn may see into what the chat showed, what its agent found, and what only its principal
 * may see. Each gets a summary of its own, so that compaction shows nobody more than they saw before.
 */
export function stretchesOf(old: readonly HistoryMessage[], turn: OpenTurn): Stretch[] {
  const { agent, asker, trigger } = turn.opening;
  const chat: HistoryMessage[] = [];
  const agents: HistoryMessage[] = [];
  const own: HistoryMessage[] = [];
  const isOwn = ({ visibleTo }: HistoryMessage): boolean =>
    visibleTo !== undefined && (visibleTo.agent !== agent || visibleTo.principal !== undefined);

  const { messages } = historyFor({ messages: [...old], plainBefore: 0 }, turn);
  for (const [position, message] of messages.entries()) {
    if (message.role === 'tool') continue;
    const withResults = [message, ...resultsAfter(messages, position).values()];
    (withResults.some(isOwn) ? own : message.visibleTo ? agents : chat).push(...withResults);
  }
  const stretches = [
    { messages: chat },
    { messages: agents, visibleTo: { agent } },
    { messages: own, visibleTo: { ...privateTo(turn), personalTo: personalModelOf(own) } },
  ].filter((stretch) => stretch.messages.length > 0);
  // Where nobody else can speak, one summary serves. It is shown as narrowly as its most private part.
  const isAlone = asker.dm || trigger.kind !== 'chat';
  return isAlone && stretches.length > 1 ? [{ messages, visibleTo: stretches.at(-1)?.visibleTo }] : stretches;
}

const abridged = (seen: Observation): Observation => ({
  ...seen,
  input: clip(seen.input, 300),
  result: clip(seen.result, 700),
});

/** Gives what has to stay of an open turn whose messages are being cut, and keeps its evidence for its judge. */
function carryOver(old: readonly HistoryMessage[], turn: OpenTurn): HistoryMessage[] {
  const own = old.filter(({ turnId }) => turnId === turn.opening.id);
  if (own.length === 0) return [];
  const { progress } = turn;
  progress.compacted = [...(progress.compacted ?? []), ...observationsOf(own).map(abridged)].slice(-KEPT_OBSERVATIONS);
  return [...askedIn(own, turn), isHeld(turn) ? HELD_NOTE : { ...STILL_WORKING, turnId: turn.opening.id }];
}

/**
 * Replaces the first `cut` messages with the summaries that `turn` has made of them, as a new generation. Of the work
 * that it may not see, only earlier summaries stay. The question of each open turn stays whole, with its corrections.
 */
export function rebase(state: SessionState, turn: OpenTurn, cut: number, summaries: HistoryMessage[]): void {
  const old = state.messages.slice(0, cut);
  const othersSummaries = old.filter((message) => isSummary(message) && !isVisible(turn, message));
  const questions = [...state.turns.filter(isHeld), turn].flatMap((each) => carryOver(old, each));
  const head = [...summaries, ...othersSummaries, ...questions];

  const firstKept = old.findIndex((message) => questions.includes(message));
  const keepsPlain = state.plainBefore > (firstKept < 0 ? cut : firstKept);
  state.messages = [...head, ...state.messages.slice(cut)];
  state.plainBefore = keepsPlain ? Math.max(0, state.plainBefore - cut) + head.length : 0;
  state.generation++;
}
