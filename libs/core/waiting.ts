const SHORTAGES = ['lock', 'budget', 'provider', 'lane', 'sign_in'] as const;

/**
 * What a turn can be parked for: a tool that is locked or still starting, a budget's reservation, a model's provider, its
 * fair share of the lanes, or its asker's sign-in to an MCP server.
 */
export type Shortage = (typeof SHORTAGES)[number];

/** Why a turn has stopped for now. It holds no lease and no lane meanwhile. */
export type Waiting =
  /** A person has to allow a tool call. */
  | { for: 'approval'; reviewId: string }
  /** A person has to say whether an effect happened. */
  | { for: 'settlement'; reviewId: string }
  /** Its answer is held. This is the one wait during which other people's turns go on. */
  | { for: 'release'; reviewId: string }
  | { for: 'children' }
  /** It is parked: it stands in a line, and tries again when it is woken. */
  | { for: Shortage };

export const reviewIdOf = (waiting: Waiting | undefined): string | undefined =>
  waiting && 'reviewId' in waiting ? waiting.reviewId : undefined;

export const isParked = (waiting: Waiting | undefined): boolean => SHORTAGES.some((each) => each === waiting?.for);

/** Ends the run of a turn that has joined a line. What threw this is called again when the turn is woken. */
export class Parked extends Error {
  override readonly name = 'Parked';

  constructor(readonly shortage: Shortage) {
    super(`The turn waits for a ${shortage}`);
  }
}
