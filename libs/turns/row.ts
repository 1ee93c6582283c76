import { changedTurns } from '../agent/chain.js';
import type { OpenTurn, Progress, SessionState } from '../agent/state.js';
import { principalKey } from '../core/principal.js';
import { isUnasked } from '../core/trigger.js';
import type { TurnUpdate } from '../store/turns.js';
import type { Draft } from './draft.js';

const stateOf = ({ waiting }: Progress): TurnUpdate['state'] =>
  waiting === undefined ? 'running' : waiting.for === 'release' ? 'held' : 'waiting';

function rowOf({ opening, progress }: OpenTurn): TurnUpdate {
  const { waiting, spent } = progress;
  const kind = opening.trigger.kind === 'handover' ? 'handed_over' : 'held';
  return {
    ...opening,
    trigger: opening.trigger.kind,
    unasked: isUnasked(opening.trigger),
    principal: principalKey(opening.principal),
    state: stateOf(progress),
    waiting,
    outcome: waiting?.for === 'release' ? { kind, reviewId: waiting.reviewId } : undefined,
    spent,
    personal: progress.personalTo !== undefined,
  };
}

/** The rows of the turns that a draft has begun, moved on or ended since the state `before`. */
export function turnRows(before: SessionState, { state, ended, parts }: Draft): TurnUpdate[] {
  const endedRows = ended.map((turn): TurnUpdate => {
    const hasAnswerToSend = parts.some(({ turnId, isAnswer }) => isAnswer && turnId === turn.opening.id);
    const delivery = hasAnswerToSend ? 'pending' : undefined;
    return { ...rowOf(turn), state: 'ended', waiting: undefined, outcome: turn.outcome, delivery };
  });
  return [...changedTurns(before, state).map(rowOf), ...endedRows];
}
