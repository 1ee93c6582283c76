import type { BatchCall } from '../agent/batch.js';
import { openCalls } from '../agent/batch.js';
import { addShared, HELD_NOTE, questionOf } from '../agent/history.js';
import type { OpenTurn } from '../agent/state.js';
import { isHeld } from '../agent/state.js';
import { paragraph } from '../channels/markdown/build.js';
import { parseMarkdown } from '../channels/markdown/parse.js';
import { partsFor } from '../channels/parts.js';
import { derivedId, newId } from '../core/ids.js';
import type { Message } from '../core/messages.js';
import { agateNote, textPart } from '../core/messages.js';
import type { StopReason } from '../core/termination.js';
import { destinationOf } from '../core/trigger.js';
import { draftReview } from '../review/open.js';
import type { HeldAnswer, NewPart, Outcome, ReviewSubject } from '../store/records.js';
import type { Wait } from '../tools/executor.js';
import { effectReviewId } from '../tools/executor.js';
import type { Claim } from './claim.js';
import { closeCalls } from './cut-off.js';
import type { Draft, Ending } from './draft.js';
import { isOvertaken, prefaceOf, record, spentBy, tell, turnIn } from './draft.js';
import { CUT_SHORT, EDITED, HELD, inDoubt, needsApproval, needsSettlement, STOPPED } from './notices.js';

// The ways in which a run of a turn ends. Each only changes a draft: one transaction then makes all of it true.

/**
 * Adds to the history how a turn ended. If it has been overtaken, that is said in a note, which waits until any turn
 * that is at work is done.
 */
function addEnding(draft: Draft, turn: OpenTurn, note: string, ...answer: Message[]): void {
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

export type Answer = Omit<Extract<Outcome, { kind: 'answered' }>, 'kind'>;

function answerParts({ sessionId }: Claim, draft: Draft, turn: OpenTurn, answer: Answer): NewPart[] {
  const { id: turnId } = turn.opening;
  const address = destinationOf(turn.opening);
  if (address.platform === 'local') return [];
  const doc = parseMarkdown(answer.text);
  const preface = prefaceOf(draft, turn);
  if (preface) doc.children.unshift(paragraph(preface));
  const mark = answer.by === 'edit' ? EDITED : answer.cutShort && CUT_SHORT;
  if (mark) doc.children.push(paragraph({ type: 'emphasis', children: [{ type: 'text', value: mark }] }));
  const files = answer.files.map(
    (file, position): NewPart => ({
      key: derivedId(turnId, 'file', position),
      address,
      content: { kind: 'file', sessionId, file },
      turnId,
    }),
  );
  const parts = [...partsFor(address, doc, derivedId(turnId, 'answer'), turnId), ...files];
  const first = parts[0]?.content;
  if (first?.kind === 'message' || first?.kind === 'file') first.replyTo = turn.opening.questionId;
  return parts.map((part) => ({ ...part, isAnswer: true }));
}

export const deliver =
  (claim: Claim, turnId: string, answer: Answer): Ending =>
  (draft) => {
    const turn = turnIn(draft, turnId);
    draft.parts.push(...answerParts(claim, draft, turn, answer));
    const text = answer.text.trim() === '' ? '(files only)' : answer.text;
    const message: Message = { role: 'assistant', content: [textPart(text)] };
    if (isOvertaken(draft, turn)) {
      addEnding(
        draft,
        turn,
        `A reviewer ${answer.by === 'edit' ? 'wrote' : 'released'} the answer that follows, and it has now been sent.`,
        message,
      );
    } else {
      addShared(draft.state, turn, message);
      if (answer.by === 'edit')
        addEnding(draft, turn, 'A reviewer wrote that answer, and it was sent in place of yours.');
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
  const { id: turnId, asker, request } = turn.opening;
  const personal = turn.progress.personalTo !== undefined;
  const { sessionId } = claim;
  const { review, parts } = await draftReview(claim, { id, sessionId, turnId, asker, request, subject, personal });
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
    tell(draft, turn, HELD, 'held');
    await openReview(claim, draft, turn, reviewId, answer);
    record(draft, turn, { type: 'outcome', outcome: { kind: 'held', reviewId }, spent: spentBy(turn) });
    turn.progress.waiting = { for: 'release', reviewId };
    if (turn.progress.meanwhile) draft.state.messages.push(HELD_NOTE);
    addMeanwhile(draft, turn);
  };

/** Parks a turn in the middle of a batch. The conversation is paused until it goes on. */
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
    const notice = (isApproval ? needsApproval : needsSettlement)(subject.tool);
    tell(draft, turn, notice, reviewId, turn.opening.asker.address);
    await openReview(claim, draft, turn, reviewId, subject);
    turn.progress.waiting = { for: isApproval ? 'approval' : 'settlement', reviewId };
  };

export const reject =
  (turnId: string, notice: string): Ending =>
  (draft) => {
    const turn = turnIn(draft, turnId);
    tell(draft, turn, notice, 'rejected');
    addEnding(draft, turn, 'Your answer to that was not approved. The person never saw it.');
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
    if (!quietly || doubts.size > 0) tell(draft, turn, [notice, ...doubts].join(' '), 'stopped');
    if (questionOf(draft.state.messages, turn)) {
      addEnding(draft, turn, `That turn ended with no answer (${reason}). Do not resume it unless asked.`);
    }
    conclude(draft, turn, { kind: 'stopped', reason }, cutOff);
  };
