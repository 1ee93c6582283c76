import type { Message } from '../core/messages.js';
import { agateNote, textPart } from '../core/messages.js';
import { principalKey } from '../core/principal.js';
import type { Visibility } from '../core/visibility.js';
import { maySee } from '../core/visibility.js';
import type { HistoryMessage, OpenTurn, SessionState } from './state.js';
import { findTurn, isHeld } from './state.js';

// A conversation has one history, and each turn sees its own part of it. Messages are marked as they are added, and
// `historyFor` is the only way from the history to a model, a judge or a card.

export type History = Pick<SessionState, 'messages' | 'plainBefore'>;

const HIDDEN_WORK = agateNote(
  'Work for another person or agent is left out here, since this request may not see it. Use your own tools if you need such facts.',
);
const HIDDEN_RESULT = textPart('This result belongs to another person, and is left out.');

/** Only the turn's own principal, with the same agent. */
export const privateTo = ({ opening, progress }: OpenTurn): Visibility => ({
  agent: opening.agent,
  principal: principalKey(opening.principal),
  personalTo: progress.personalTo,
});

/** Who may see a turn's work. Anything that it writes after it has seen something private may repeat that. */
export const visibilityOfWork = (turn: OpenTurn): Visibility =>
  turn.progress.isPrivate || turn.progress.personalTo !== undefined ? privateTo(turn) : { agent: turn.opening.agent };

/** Adds what the chat has shown, or a fixed note about it. */
export function addShared(state: SessionState, { opening }: OpenTurn, message: Message): void {
  const lastId = state.messages.at(-1)?.turnId;
  if (state.turns.some((each) => isHeld(each) && each.opening.id === lastId && lastId !== opening.id)) {
    state.messages.push(HELD_NOTE);
  }
  state.messages.push({ ...message, turnId: opening.id });
}

/** Adds what the chat has not shown: a tool call, its result, working notes or a draft. */
export function addWork(state: SessionState, turn: OpenTurn, message: Message): void {
  state.messages.push({ ...message, turnId: turn.opening.id, visibleTo: visibilityOfWork(turn) });
}

export const isVisible = ({ opening }: OpenTurn, { turnId, visibleTo }: HistoryMessage): boolean =>
  turnId === opening.id || maySee(opening, visibleTo);

/** The history as one turn may see it, with a short note in the place of the rest. */
export function historyFor({ messages, plainBefore }: History, turn: OpenTurn): History {
  const shown: History = { messages: [], plainBefore: 0 };
  let isInHiddenBatch = false;
  for (const [position, message] of messages.entries()) {
    const isShown = isVisible(turn, message);
    if (message.role !== 'tool') isInHiddenBatch = !isShown;
    if (isInHiddenBatch) {
      if (shown.messages.at(-1) !== HIDDEN_WORK) shown.messages.push(HIDDEN_WORK);
    } else if (isShown) {
      shown.messages.push(message);
    } else if (message.role === 'tool') {
      shown.messages.push({ role: 'tool', callId: message.callId, content: [HIDDEN_RESULT], isError: false });
    }
    if (position < plainBefore) shown.plainBefore = shown.messages.length;
  }
  return shown;
}

/** The model to which these messages are confined, if any of them holds personal data. */
export const personalModelOf = (messages: readonly HistoryMessage[]): string | undefined =>
  messages.find(({ visibleTo }) => visibleTo?.personalTo !== undefined)?.visibleTo?.personalTo;

/** Marks a turn that is about to be shown the history with what is private or personal in its part of it. */
export function markWhatItSees(state: SessionState, turn: OpenTurn): void {
  const seen = state.messages.filter((message) => message.visibleTo && isVisible(turn, message));
  if (seen.some(({ visibleTo }) => visibleTo?.principal !== undefined)) turn.progress.isPrivate = true;
  turn.progress.personalTo ??= personalModelOf(seen);
}

/** The message that opened a turn. */
export const questionOf = (messages: readonly HistoryMessage[], { opening }: OpenTurn): HistoryMessage | undefined =>
  messages.find(({ turnId }) => turnId === opening.id);

/** That message, and the corrections that followed it. */
export const askedIn = (messages: readonly HistoryMessage[], { opening }: OpenTurn): HistoryMessage[] =>
  messages.filter((message) => message.turnId === opening.id && message.role === 'user' && !message.fromAgate);

/** Follows the question of a turn whose answer is held, once another turn comes after it. */
export const HELD_NOTE = agateNote('The answer to that is held for review. Do not answer it again.');

/** Starts a new generation with no messages, but for those of the turns that are still open. */
export function forgetHistory(state: SessionState): void {
  state.messages = state.messages.filter(({ turnId }) => turnId !== undefined && findTurn(state, turnId));
  state.plainBefore = 0;
  state.generation++;
}
