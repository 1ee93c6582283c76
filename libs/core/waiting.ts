/** Why a turn has stopped for now. It holds no lease and no lane meanwhile. */
export type Waiting =
  /** A person has to allow a tool call. */
  | { for: 'approval'; reviewId: string }
  /** A person has to say whether an effect happened. */
  | { for: 'settlement'; reviewId: string }
  /** Its answer is held. This is the one wait during which other people's turns go on. */
  | { for: 'release'; reviewId: string }
  | { for: 'children' };

export const reviewIdOf = (waiting: Waiting | undefined): string | undefined =>
  waiting && 'reviewId' in waiting ? waiting.reviewId : undefined;
