import type { Decision } from '../store/records.js';
import type { Review } from '../store/reviews.js';
import type { CaseLine } from '../verify/eval/cases.js';

/** An expiry, a withdrawal or another judgment says nothing about the answer. */
const LABELS: Partial<Record<Decision['action'], CaseLine['label']>> = {
  approve: 'pass',
  reject: 'fail',
  revise: 'fail',
  edit: 'fail',
};

/**
 * A person's decision on an answer, as a case for a judge. Personal data is for no other model, and a case cannot hold
 * images, so an answer that rests on either gives none.
 */
export function caseOf(
  { id, sessionId, item, decision }: Review,
  instructions: string | undefined,
): CaseLine | undefined {
  const { request, subject, personal } = item;
  const label = decision && LABELS[decision.action];
  if (!label || personal || subject.kind === 'tool' || subject.kind === 'effect') return undefined;
  const { text: candidate, requirements, earlier, observations, hadImages } = subject;
  if (hadImages) return undefined;
  const files = subject.files.map(({ name }) => name);
  return {
    id,
    cluster: sessionId,
    label,
    labelledBy: decision.by?.id,
    asker: item.asker.person,
    now: subject.now,
    request,
    candidate,
    instructions,
    requirements,
    earlier,
    observations,
    files,
  };
}
