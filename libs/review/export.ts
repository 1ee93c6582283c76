import type { Decision } from '../store/records.js';
import type { VotedReview } from '../store/votes.js';
import type { CaseLine } from '../verify/eval/cases.js';

/** An expiry, a withdrawal or another judgment says nothing about the answer. */
const LABELS: Partial<Record<Decision['action'], CaseLine['label']>> = {
  approve: 'pass',
  reject: 'fail',
  revise: 'fail',
  edit: 'fail',
};

/** A vote against an answer stands as its label until a reviewer gives one, or the vote is taken back. */
export function labelOf({
  item: { subject },
  decision,
  votersAgainst,
}: VotedReview): Pick<CaseLine, 'label' | 'labelledBy'> | undefined {
  const label = decision && LABELS[decision.action];
  if (label) return { label, labelledBy: decision.by?.id };
  if (subject.kind !== 'complaint' || decision?.action === 'withdraw') return undefined;
  const [voter] = votersAgainst;
  return voter === undefined ? undefined : { label: 'fail', labelledBy: voter };
}

/**
 * A person's word on an answer, as a case for a judge. Personal data is for no other model, and a case cannot hold
 * images, so an answer that rests on either gives none.
 */
export function caseOf(review: VotedReview, instructions: string | undefined): CaseLine | undefined {
  const { id, sessionId, item } = review;
  const { request, subject, personal } = item;
  const labelled = labelOf(review);
  if (!labelled || personal || !('verdict' in subject)) return undefined;
  const { text: candidate, requirements, earlier, observations, hadImages } = subject;
  if (hadImages) return undefined;
  const files = subject.files.map(({ name }) => name);
  return {
    id,
    cluster: sessionId,
    ...labelled,
    asker: item.asker.person,
    now: subject.now,
    request,
    candidate,
    instructions,
    requirements,
    earlier,
    observations,
    files,
    citations: subject.citations,
  };
}
