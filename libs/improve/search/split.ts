import { groups } from 'd3-array';
import { sha256 } from '../../core/ids.js';
import { inOrder } from '../../crucible/input.js';
import { parseQuery } from '../../knowledge/index/terms.js';
import type { Case } from './case.js';

/** More than half, since a group is held out only if each of its conversations is. */
const HELD_OUT_SHARE = 2 / 3;
/** Two requests are near-duplicates if they have this share of all their words in common. */
const NEAR_DUPLICATE = 0.6;
export const MAX_HELD_OUT = 60;

export interface Split {
  /** The groups that the proposer may see, the largest first. */
  seen: Case[][];
  /** One case from each of the other groups. Cases of one group pass or fail together, so more would prove no more. */
  heldOut: Case[];
}

const drawOf = ({ conversation }: Case): number => Number.parseInt(sha256(conversation).slice(0, 8), 16) / 2 ** 32;

function areAlike(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  return shared >= NEAR_DUPLICATE * (a.size + b.size - shared);
}

/** Joins the cases of one conversation and near-duplicates, and all that these join in turn. */
export function groupsOf(cases: readonly Case[]): Case[][] {
  const members = cases
    .toSorted((a, b) => drawOf(a) - drawOf(b) || inOrder(a.id, b.id))
    .map((each, group) => ({ each, group, words: parseQuery(each.request).words }));
  for (const [at, a] of members.entries()) {
    for (const b of members.slice(0, at)) {
      if (a.group === b.group) continue;
      if (a.each.conversation !== b.each.conversation && !areAlike(a.words, b.words)) continue;
      const merged = a.group;
      for (const member of members) if (member.group === merged) member.group = b.group;
    }
  }
  return groups(members, ({ group }) => group).map(([, group]) => group.map(({ each }) => each));
}

/** The side follows from a hash of each conversation, so new cases never move one that was seen to the held-out side. */
export function split(cases: readonly Case[]): Split {
  const all = groupsOf(cases);
  const isHeldOut = (group: Case[]): boolean => group.every((each) => drawOf(each) < HELD_OUT_SHARE);
  return {
    seen: all.filter((group) => !isHeldOut(group)).sort((a, b) => b.length - a.length),
    heldOut: all
      .filter(isHeldOut)
      .slice(0, MAX_HELD_OUT)
      .flatMap((group) => group.slice(0, 1)),
  };
}
