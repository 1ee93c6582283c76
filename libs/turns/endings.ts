import type { BatchCall } from '../agent/batch.js';
import { openCalls } from '../agent/batch.js';
import { addShared, HELD_NOTE, questionOf } from '../agent/history.js';
import type { OpenTurn } from '../agent/state.js';
import { isHeld } from '../agent/state.js';
import { newId } from '../core/ids.js';
import type { Message } from '../core/messages.js';
import { agateNote, textPart } from '../core/messages.js';
import type { StopReason } from '../core/termination.js';
import { echoOf } from '../core/trigger.js';
import type { Shortage } from '../core/waiting.js';
import { toolsOf } from '../review/dossier.js';
import { draftReview } from '../review/open.js';
import { voteButtons } from '../review/votes.js';
import type { HeldAnswer, JudgedAnswer, Outcome, ReviewSubject } from '../store/records.js';
import { openBallot } from '../store/votes.js';
import type { Wait } from '../tools/executor.js';
import { effectReviewId } from '../tools/executor.js';
import { type Answer, answerParts } from './answer-parts.js';
import type { Claim } from './claim.js';
import { conductOf } from './conduct.js';
import { closeCalls } from './cut-off.js';
import type { Draft, Ending } from './draft.js';
import { isOvertaken, record, spentBy, tell, turnIn } from './draft.js';
import {
  AWAITS_APPROVAL,
  DECLINED,
  EXPIRED,
  HELD,
  inDoubt,
  NOBODY_ANSWERED,
  needsApproval,
  needsSettlement,
  QUESTION_CLOSED,
  REJECTED,
  STOPPED,
} from './notices.js';

// The ways in which a run of a turn ends. Each only changes a draft: one transaction then makes all of it true.

/**
 * Adds to the history how a turn ended. If it has been overtaken, that is said in a note, which waits until any turn
 * that is at work is done.
 */
export function addEnding(draft: Draft, turn: OpenTurn, note: string, ...answer: Message[]): void {
  const { state } = draft;
  const sender = JSON.stringify(turn.opening.asker.person.id);
  const message = agateNote(isOvertaken(draft, turn) ? `About the earlier message from ${sender}: ${note}` : note);
  const atWork = state.turns.find((each) => each !== turn && !isHeld(each));
  if (atWork) atWork.progress.meanwhile = [...(atWork.progress.meanwhile ?? []), message, ...answer];
  else for (const each of [message, ...answer]) addShared(state, turn, each);
}

function addMeanwhile({ state }: Draft, { progress }: OpenTurn): void {
  state.messages.push(...(progress.meanwhile ?? []));
  progress.meanwhile = undefined;
}

/** Takes a turn off the open ones, with its outcome. */
export function conclude(draft: Draft, turn: OpenTurn, outcome: Outcome, cutOff: BatchCall[] = []): void {
  record(draft, turn, { type: 'outcome', outcome, spent: spentBy(turn) });
  addMeanwhile(draft, turn);
  draft.state.turns = draft.state.turns.filter((each) => each !== turn);
  draft.ended.push({ ...turn, outcome, cutOff });
}

/** With `judged`, people can vote on the answer where its binding asks for feedback. */
export const deliver =
  (claim: Claim, turnId: string, answer: Answer, judged?: () => JudgedAnswer): Ending =>
  async (draft) => {
    const turn = turnIn(draft, turnId);
    const ballot = conductOf(claim.config, turn.opening).feedback ? judged?.() : undefined;
    if (ballot) draft.writes.push(openBallot(claim.sessionId, turnId, ballot));
    draft.parts.push(...(await answerParts(claim, draft, turn, answer, ballot && voteButtons(turnId))));

    const text = answer.text.trim() === '' ? '(files only)' : answer.text;
    const message: Message = { role: 'assistant', content: [textPart(text)] };
    const isReviewers = answer.by === 'edit' || answer.by === 'person';
    if (isOvertaken(draft, turn) || answer.by === 'person') {
      const note = `A reviewer ${isReviewers ? 'wrote' : 'released'} the answer that follows, and it has now been sent.`;
      addEnding(draft, turn, note, message);
    } else {
      addShared(draft.state, turn, message);
      if (isReviewers) addEnding(draft, turn, 'A reviewer wrote that answer, and it was sent in place of yours.');
    }
    conclude(draft, turn, { kind: 'answered', ...answer });
  };

/** Opens a review, and posts its card. */
export async function openReview(
  claim: Claim,
  draft: Draft,
  turn: OpenTurn,
  id: string,
  subject: ReviewSubject,
): Promise<void> {
  const { id: turnId, asker, agent, request, trigger } = turn.opening;
  const personal = turn.progress.personalTo !== undefined;
  const quiet = !conductOf(claim.config, turn.opening).showsProgress || undefined;
  const boundAgent = subject.kind === 'answer' && trigger.agent === undefined ? agent : undefined;
  const about = { sessionId: claim.sessionId, turnId, asker, agent, request, hasNoCard: echoOf(trigger) === 'of_desk' };
  const { review, parts } = await draftReview(claim, { ...about, id, subject, personal, quiet, boundAgent });
  draft.reviews.push(review);
  draft.parts.push(...parts);
  record(draft, turn, { type: 'review_opened', reviewId: id, kind: subject.kind });
}

export const hold =
  (claim: Claim, turnId: string, answer: HeldAnswer): Ending =>
  async (draft) => {
    const turn = turnIn(draft, turnId);
    const reviewId = newId();
    // However often an answer goes back to the desk, its asker is told once.
    tell(claim, draft, turn, answer.needsApproval ? AWAITS_APPROVAL : HELD, 'held');
    await openReview(claim, draft, turn, reviewId, answer);
    record(draft, turn, { type: 'outcome', outcome: { kind: 'held', reviewId }, spent: spentBy(turn) });
    turn.progress.waiting = { for: 'release', reviewId };
    if (turn.progress.meanwhile) draft.state.messages.push(HELD_NOTE);
    addMeanwhile(draft, turn);
  };

/** The turn has joined a line, and the conversation is paused until it is woken. */
export const park =
  (turnId: string, shortage: Shortage): Ending =>
  (draft) => {
    turnIn(draft, turnId).progress.waiting = { for: shortage };
  };

/** Stops a turn in the middle of a batch. The conversation is paused until it goes on. */
export const waitFor =
  (claim: Claim, turnId: string, wait: Wait): Ending =>
  async (draft) => {
    const turn = turnIn(draft, turnId);
    if (wait.for === 'children') {
      turn.progress.waiting = wait;
      return;
    }
    const { id: reviewId, subject } = wait;
    const isApproval = subject.kind === 'tool';
    // A sub-agent's wait pauses its parent's conversation too, so this goes to the asker and not to the parent.
    const notice = isApproval ? needsApproval(toolsOf(subject)) : needsSettlement(subject.tool);
    tell(claim, draft, turn, notice, reviewId, turn.opening.asker.address);
    await openReview(claim, draft, turn, reviewId, subject);
    turn.progress.waiting = { for: isApproval ? 'approval' : 'settlement', reviewId };
  };

export const staySilent =
  (turnId: string): Ending =>
  (draft) =>
    conclude(draft, turnIn(draft, turnId), { kind: 'silent' });

/** Shows an answer only at the desk, whatever its verdict. */
export const shadow =
  (claim: Claim, turnId: string, answer: JudgedAnswer): Ending =>
  async (draft) => {
    const turn = turnIn(draft, turnId);
    const reviewId = newId();
    await openReview(claim, draft, turn, reviewId, { kind: 'draft', ...answer });
    addEnding(draft, turn, 'Your answer to that went only to reviewers. The person never saw it.');
    conclude(draft, turn, { kind: 'shadowed', reviewId });
  };

/** Drops an answer that has not passed, where nobody is at the desk to wait for. */
export const decline =
  (claim: Claim, turnId: string): Ending =>
  (draft) => {
    const turn = turnIn(draft, turnId);
    tell(claim, draft, turn, DECLINED, 'declined');
    addEnding(draft, turn, 'Your answer to that did not pass its check. The person never saw it.');
    conclude(draft, turn, { kind: 'declined' });
  };

export const reject =
  (claim: Claim, turnId: string, { expired }: { expired: boolean }): Ending =>
  (draft) => {
    const turn = turnIn(draft, turnId);
    if (turn.opening.trigger.kind === 'handover') {
      tell(claim, draft, turn, expired ? NOBODY_ANSWERED : QUESTION_CLOSED, 'rejected');
      addEnding(draft, turn, 'No reviewer answered that question.');
    } else {
      tell(claim, draft, turn, expired ? EXPIRED : REJECTED, 'rejected');
      addEnding(draft, turn, 'Your answer to that was not approved. The person never saw it.');
    }
    conclude(draft, turn, { kind: 'rejected' });
  };

/** With `quietly`, its asker is told only if an effect is in doubt. */
export const stop =
  (claim: Claim, turnId: string, reason: StopReason, { quietly = false, notice = STOPPED[reason] } = {}): Ending =>
  async (draft) => {
    const turn = turnIn(draft, turnId);
    const cutOff = openCalls(draft.state, turn);
    const doubtful = await closeCalls(claim, draft, turn, cutOff);
    for (const call of doubtful) {
      await openReview(claim, draft, turn, effectReviewId(call.operationId), { kind: 'effect', ...call });
    }
    const doubts = new Set(doubtful.map(({ tool }) => inDoubt(tool)));
    if (!quietly || doubts.size > 0) tell(claim, draft, turn, [notice, ...doubts].join(' '), 'stopped');
    if (questionOf(draft.state.messages, turn)) {
      addEnding(draft, turn, `That turn ended with no answer (${reason}). Do not resume it unless asked.`);
    }
    conclude(draft, turn, { kind: 'stopped', reason }, cutOff);
  };
