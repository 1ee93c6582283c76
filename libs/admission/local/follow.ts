import { pause } from '../../core/time.js';
import { reviewIdOf } from '../../core/waiting.js';
import type { SessionStatus } from '../../store/progress.js';
import type { Outcome, Spend } from '../../store/records.js';
import type { Review } from '../../store/reviews.js';
import type { Line, News } from './line.js';

const FIRST_POLL_MS = 10;
const POLL_MS = 100;

export interface Follower {
  status?(status: SessionStatus): void;
  news?(news: News): void | Promise<void>;
  /** Gives false to leave the review open. */
  review?(review: Review): Promise<boolean>;
}

/** `held` covers an effect of unknown outcome too, since that also waits for a person. */
export interface Rest {
  outcome: Outcome;
  spent?: Spend;
}

/** Follows a conversation until nothing more will happen without a person. Gives how its last turn stands. */
export async function follow(line: Line, follower: Follower): Promise<Rest | undefined> {
  let rest: Rest | undefined;
  for (let waitMs = FIRST_POLL_MS; ; waitMs = Math.min(waitMs * 1.5, POLL_MS)) {
    const { status, news, reviews } = await line.look();
    for (const each of news) {
      if (each.type === 'outcome') rest = each;
      await follower.news?.(each);
    }
    const review =
      reviews.find(({ id }) => status.state === 'waiting' && id === reviewIdOf(status.waiting)) ?? reviews[0];
    if (review) {
      if (await follower.review?.(review)) continue;
      return status.state === 'idle' ? rest : { outcome: { kind: 'held', reviewId: review.id }, spent: rest?.spent };
    }
    if (status.state === 'idle') return rest;
    follower.status?.(status);
    await pause(waitMs);
  }
}

/** For a turn that has just been sent, and so has an end. */
export async function followTurn(line: Line, follower: Follower): Promise<Rest> {
  return (await follow(line, follower)) ?? { outcome: { kind: 'stopped', reason: 'internal_error' } };
}

/** Why there is no answer, for a program to read. It holds no text of a model. */
export function refusalOf(outcome: Exclude<Outcome, { kind: 'answered' }>): string {
  switch (outcome.kind) {
    case 'held':
      return `EXTERNAL_VERIFICATION_REQUIRED: held for review ${outcome.reviewId}. See \`agate review show ${outcome.reviewId}\`.`;
    case 'rejected':
      return 'Stopped: rejected. A reviewer did not release the answer.';
    case 'stopped':
      return `Stopped: ${outcome.reason}.`;
    default:
      return `Stopped: ${outcome.kind}.`;
  }
}
