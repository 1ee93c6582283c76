import type { Decision, PersonAction, ReviewSubject, TimelineEvent } from '../store/records.js';
import type { AnswerDelivery } from '../store/turns.js';

export interface Choice {
  action: PersonAction;
  label: string;
  style?: 'primary' | 'danger';
  /** Set when the reviewer has to write something. */
  asksFor?: string;
}

const HELD: Choice[] = [
  { action: 'approve', label: 'Approve', style: 'primary' },
  { action: 'revise', label: 'Revise', asksFor: 'What should the agent change?' },
  { action: 'edit', label: 'Edit', asksFor: 'The text to send instead' },
  { action: 'reject', label: 'Reject', style: 'danger' },
];

const DENY_WITH_REASON: Choice = { action: 'deny', label: 'Deny with reason', asksFor: 'Why? The agent is told this' };

const ONE_CALL: Choice[] = [
  { action: 'allow', label: 'Allow', style: 'primary' },
  { action: 'deny', label: 'Deny', style: 'danger' },
  DENY_WITH_REASON,
];

const SEVERAL_CALLS: Choice[] = [
  { action: 'allow', label: 'Allow all', style: 'primary' },
  { action: 'deny', label: 'Deny all', style: 'danger' },
  { action: 'pick', label: 'Pick', asksFor: 'Calls to allow, as in "1, 3" or "1: a reason"' },
  DENY_WITH_REASON,
];

/** Tells a choice from the others of its item, two of which may have the same action. */
export const nameOf = (choice: Choice): PersonAction | 'explain' =>
  choice === DENY_WITH_REASON ? 'explain' : choice.action;

export const isBatch = (subject: ReviewSubject): boolean => subject.kind === 'tool' && subject.more !== undefined;

export const allowsCalls = (action: Decision['action']): boolean => action === 'allow' || action === 'pick';

/** What a person may decide, in the order of the card's buttons. */
export function choicesFor(subject: ReviewSubject): Choice[] {
  switch (subject.kind) {
    case 'answer':
      return wasUnjudged(subject) ? [...HELD, { action: 'rejudge', label: 'Judge again' }] : HELD;
    case 'question':
      return [
        { action: 'answer', label: 'Answer', style: 'primary', asksFor: 'Your answer, which is sent in your name' },
        { action: 'reject', label: 'Close', style: 'danger' },
      ];
    case 'sample':
    case 'draft':
    case 'complaint':
      return [
        { action: 'approve', label: 'Right', style: 'primary' },
        { action: 'reject', label: 'Wrong', style: 'danger' },
      ];
    case 'tool':
      return isBatch(subject) ? SEVERAL_CALLS : ONE_CALL;
    case 'effect':
      return [
        { action: 'happened', label: 'It happened' },
        { action: 'did_not_happen', label: 'It did not' },
      ];
  }
}

/** Whether a reviewer only says if an answer is right, so that nobody waits for the decision. */
export const isForLabel = (kind?: ReviewSubject['kind']): boolean =>
  kind === 'sample' || kind === 'draft' || kind === 'complaint';

export const wasUnjudged = (subject: ReviewSubject): boolean =>
  subject.kind === 'answer' && subject.verdict.kind === 'verification_error';

const PAST: Record<Decision['action'], string> = {
  approve: 'Approved',
  reject: 'Rejected',
  revise: 'Sent back for revision',
  edit: 'Edited',
  rejudge: 'Sent to the judge again',
  answer: 'Answered',
  allow: 'Allowed',
  pick: 'Allowed in part',
  deny: 'Denied',
  happened: 'Confirmed as done',
  did_not_happen: 'Confirmed as not done',
  expire: 'Expired without a decision',
  withdraw: 'Withdrawn',
};

/** Whether this decision sends an answer to its asker. */
export const releasesAnswer = ({ action }: Pick<Decision, 'action'>, kind?: ReviewSubject['kind']): boolean =>
  action === 'answer' || (kind === 'answer' && (action === 'approve' || action === 'edit'));

const DELIVERY: Record<AnswerDelivery, string> = {
  pending: ', and on its way',
  sent: ', and delivered',
  failed: ', but not delivered',
};

function pastOf({ action, picked }: Decision, kind?: ReviewSubject['kind']): string {
  if (picked) return `Only ${picked.length > 1 ? 'calls' : 'call'} ${picked.join(', ')} allowed`;
  if (isForLabel(kind) && action === 'approve') return 'Labelled right';
  if (isForLabel(kind) && action === 'reject') return 'Labelled wrong';
  return kind === 'question' && action === 'reject' ? 'Closed' : PAST[action];
}

/** Says who decided what. Given the `delivery` of the review's turn, it adds what became of an answer so released. */
export function describeDecision(decision: Decision, kind?: ReviewSubject['kind'], delivery?: AnswerDelivery): string {
  const { by } = decision;
  const what = pastOf(decision, kind);
  const then = delivery && releasesAnswer(decision, kind) ? DELIVERY[delivery] : '';
  return `${by ? `${what} by ${by.name} (${by.id})` : what}${then}`;
}

/** A decision in a turn's record, in the words of the card that it was about. */
export function describeRecordedDecision(
  { reviewId, decision }: Extract<TimelineEvent, { type: 'decision' }>,
  events: readonly TimelineEvent[],
): string {
  const opened = events.filter((event) => event.type === 'review_opened').find((event) => event.reviewId === reviewId);
  return describeDecision(decision, opened?.kind);
}
