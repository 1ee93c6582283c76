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
      return [
        { action: 'allow', label: 'Allow', style: 'primary' },
        { action: 'deny', label: 'Deny', style: 'danger' },
      ];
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
  deny: 'Denied',
  happened: 'Confirmed as done',
  did_not_happen: 'Confirmed as not done',
  expire: 'Expired without a decision',
  withdraw: 'Withdrawn',
};

/** Whether this decision sends an answer to its asker. */
export const releasesAnswer = ({ action }: Decision, kind?: ReviewSubject['kind']): boolean =>
  action === 'answer' || (kind === 'answer' && (action === 'approve' || action === 'edit'));

const DELIVERY: Record<AnswerDelivery, string> = {
  pending: ', and on its way',
  sent: ', and delivered',
  failed: ', but not delivered',
};

function pastOf(action: Decision['action'], kind?: ReviewSubject['kind']): string {
  if (isForLabel(kind) && action === 'approve') return 'Labelled right';
  if (isForLabel(kind) && action === 'reject') return 'Labelled wrong';
  return kind === 'question' && action === 'reject' ? 'Closed' : PAST[action];
}

/** Says who decided what. Given the `delivery` of the review's turn, it adds what became of an answer so released. */
export function describeDecision(decision: Decision, kind?: ReviewSubject['kind'], delivery?: AnswerDelivery): string {
  const { action, by } = decision;
  const what = pastOf(action, kind);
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
