import { tokensOfRequest } from '../../models/tokens.js';
import { totalOf } from '../budget.js';
import { costOf, type Estimate, estimateOf, type Players } from '../estimate.js';
import { casesFor, requestFor } from './proposer.js';
import type { Search } from './search.js';

/** Assumes that every change gains, and so is played on the audit's scenes too. Scenes that are played again are extra. */
export function estimateSearch(
  {
    agent,
    scaffold,
    cases,
    scenes,
    attempts,
    proposer,
  }: Pick<Search, 'agent' | 'scaffold' | 'cases' | 'scenes' | 'attempts' | 'proposer'>,
  players: Players,
): Estimate {
  const ofOneArm = [...new Set([...cases.heldOut.map(({ scene }) => scene), ...scenes])];
  const plays = estimateOf(Array.from({ length: attempts + 1 }, () => ofOneArm).flat(), agent.instructions, players);
  const request = requestFor(proposer, { head: scaffold, shown: casesFor(proposer, cases.seen), earlier: [] }, String);
  return {
    scenes: plays.scenes,
    ...totalOf([plays, costOf(proposer, attempts, tokensOfRequest(request))]),
    unpriced: [...new Set([...plays.unpriced, ...(proposer.price ? [] : [proposer.name])])],
  };
}
