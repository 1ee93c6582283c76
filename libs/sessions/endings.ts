import { openCalls } from '../agent/batch.js';
import type { Opening, Turn } from '../agent/state.js';
import { paragraph } from '../channels/markdown/build.js';
import { parseMarkdown } from '../channels/markdown/parse.js';
import { partsFor } from '../channels/parts.js';
import type { Place } from '../core/address.js';
import type { StoredFile } from '../core/content.js';
import { derivedId } from '../core/ids.js';
import { agateNote, textPart } from '../core/messages.js';
import type { StopReason } from '../core/termination.js';
import { draftReview } from '../review/open.js';
import { findReceipts } from '../store/receipts.js';
import type { Outcome, ReviewSubject, TimelineEvent, ToolResult } from '../store/records.js';
import { effectReviewId, UNKNOWN_OUTCOME } from '../tools/executor.js';
import { failed, said } from '../tools/tool.js';
import type { Claim, Draft, Ending } from './claim.js';
import { CHILDREN_STOPPED, CUT_SHORT, EDITED, inDoubt, STOPPED, waitingFor } from './notices.js';
import { DELEGATE, stopChildren } from './tools/children.js';

// The ways in which a run of a turn ends. Each only changes a draft: one transaction then makes all of it true.

export function turnOf({ state }: Draft): Turn {
  if (!state.turn) throw new Error('The session has no open turn');
  return state.turn;
}

/** A sub-agent acts for its parent's asker, but speaks only to its parent. */
export const audienceOf = ({ asker, entry }: Pick<Opening, 'asker' | 'entry'>): Place =>
  entry.parent ? { platform: 'local', chat: entry.parent.sessionId } : asker.address;

export function record(draft: Draft, event: TimelineEvent): void {
  draft.entries.push({ turnId: turnOf(draft).opening.id, at: new Date(), event });
}

export function tell(draft: Draft, text: string, seed: string): void {
  const { opening } = turnOf(draft);
  const whole = [opening.entry.preface, text].filter(Boolean).join('\n');
  draft.parts.push(...partsFor(audienceOf(opening), whole, derivedId(opening.id, seed), opening.id));
}

function conclude(draft: Draft, outcome: Outcome): void {
  const { opening, progress } = turnOf(draft);
  record(draft, { type: 'outcome', outcome, spent: progress.spent });
  draft.wakes = opening.entry.parent?.sessionId;
  draft.state.turn = undefined;
}

export interface Answer {
  by: Extract<Outcome, { kind: 'answered' }>['by'];
  text: string;
  files: StoredFile[];
  /** The model reached its limit of output. */
  cutShort?: boolean;
}

export const deliver =
  ({ sessionId }: Claim, { by, text, files, cutShort }: Answer): Ending =>
  (draft) => {
    const { opening } = turnOf(draft);
    const address = audienceOf(opening);
    const doc = parseMarkdown(text);
    if (opening.entry.preface) doc.children.unshift(paragraph(opening.entry.preface));
    const mark = by === 'edit' ? EDITED : cutShort && CUT_SHORT;
    if (mark) doc.children.push(paragraph({ type: 'emphasis', children: [{ type: 'text', value: mark }] }));
    draft.parts.push(...partsFor(address, doc, derivedId(opening.id, 'answer'), opening.id));
    if (address.platform !== 'local') {
      for (const [position, file] of files.entries()) {
        const key = derivedId(opening.id, 'file', position);
        draft.parts.push({ key, address, content: { kind: 'file', sessionId, file }, turnId: opening.id });
      }
    }

    const { messages } = draft.state;
    messages.push({ role: 'assistant', content: [textPart(text.trim() === '' ? '(files only)' : text)] });
    if (by === 'edit') messages.push(agateNote('A reviewer wrote that answer, and it was sent in place of yours.'));
    conclude(draft, { kind: 'answered', by, text, files, cutShort });
  };

/** Opens a review, and posts its card. */
export async function ask(claim: Claim, draft: Draft, id: string, subject: ReviewSubject): Promise<void> {
  const { id: turnId, asker, request } = turnOf(draft).opening;
  const personal = draft.state.personalTo !== undefined;
  const { sessionId } = claim;
  const { review, parts } = await draftReview(claim, { id, sessionId, turnId, asker, request, subject, personal });
  draft.reviews.push(review);
  draft.parts.push(...parts);
  record(draft, { type: 'review_opened', reviewId: id, kind: subject.kind });
}

export const waitForReview =
  (claim: Claim, id: string, subject: ReviewSubject): Ending =>
  async (draft) => {
    const { opening, progress } = turnOf(draft);
    progress.awaiting = { for: 'review', id };
    // A schedule has a session of its own, which no /stop in the chat reaches.
    const notice = waitingFor(subject, opening.entry.mode !== 'SCHEDULER');
    // However often an answer goes back to the desk, its asker is told once.
    tell(draft, notice, subject.kind === 'answer' ? 'held' : id);
    await ask(claim, draft, id, subject);
    if (subject.kind === 'answer') {
      record(draft, { type: 'outcome', outcome: { kind: 'held', reviewId: id }, spent: progress.spent });
    }
  };

export const waitForChildren: Ending = (draft) => {
  turnOf(draft).progress.awaiting = { for: 'children' };
};

export const reject =
  (notice: string): Ending =>
  (draft) => {
    tell(draft, notice, 'rejected');
    draft.state.messages.push(agateNote('Your answer to that was not approved. The person never saw it.'));
    conclude(draft, { kind: 'rejected' });
  };

export const stop =
  (claim: Claim, reason: StopReason): Ending =>
  async (draft) => {
    const doubts = await closeBatch(claim, draft);
    tell(draft, [STOPPED[reason], ...doubts].join(' '), 'stopped');
    if (draft.state.messages.length > turnOf(draft).progress.from) {
      draft.state.messages.push(
        agateNote(`That turn ended with no answer (${reason}). Do not resume it unless asked.`),
      );
    }
    conclude(draft, { kind: 'stopped', reason });
  };

/** The rule behind a call that was never ruled on, or never finished. Its name may be any text of the model's. */
export const CUT_OFF = 'the turn ended';

/** Some tools need no receipt, and sub-agents have effects of their own. */
const CUT_OFF_CALL =
  'The turn ended before this call gave a result. If it starts or stores anything, look at what was done before you repeat it.';

/** Gives every open call its true result, and sends an effect that was cut off to the desk. */
async function closeBatch(claim: Claim, draft: Draft): Promise<string[]> {
  const turn = turnOf(draft);
  const calls = openCalls(draft.state, turn);
  if (calls.length === 0) return [];
  await stopChildren(claim, turn.opening, calls);
  const ids = calls.map(({ operationId }) => operationId);
  const receipts = await findReceipts(claim.store, ids);

  const doubts: string[] = [];
  for (const { id: callId, operationId, name, input } of calls) {
    const receipt = receipts.get(operationId);
    let result: ToolResult = failed('The turn ended before this call had any effect.');
    if (receipt?.state === 'prepared') {
      result = failed(UNKNOWN_OUTCOME);
      doubts.push(inDoubt(receipt.call.tool));
      record(draft, { type: 'tool_call', ...receipt.call, status: 'uncertain', rule: 'its receipt' });
      await ask(claim, draft, effectReviewId(operationId), { kind: 'effect', ...receipt.call });
    } else if (receipt && receipt.state !== 'did_not_happen') {
      // Its output has not been through `PostToolUse`, so the model may not see it.
      result = said('This call ran, but the turn ended before its result was read. Do not repeat it.');
      record(draft, { type: 'tool_call', ...receipt.call, status: 'ok', rule: 'its receipt' });
    } else {
      if (!receipt) result = failed(CUT_OFF_CALL);
      if (name === DELEGATE) doubts.push(CHILDREN_STOPPED);
      record(draft, { type: 'tool_call', operationId, tool: name, args: input, status: 'error', rule: CUT_OFF });
    }
    draft.state.messages.push({ role: 'tool', callId, content: result.content, isError: result.isError });
  }
  return [...new Set(doubts)];
}
