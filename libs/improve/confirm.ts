import { type Compared, type Comparison, doubtsAbout, type Fall, fallsBehind, hasFallen } from './compare.js';
import { fallsThatRecur, type Replayer } from './replay.js';
import type { Scene } from './scene.js';

/** bench/gate measures how often an unchanged agent still regresses. With one replay, that is too often for CI. */
const REPLAYS = 2;

interface Versions {
  /** Missing for a stored run, whose agent is no longer there. Its stored results then stand for every replay. */
  before?: Replayer;
  after: Replayer;
  scenes: readonly Scene[];
}

/** Lets the regression that `compare` found stand only if a scene behind it falls again in every replay. */
export async function confirm(
  first: Comparison,
  before: Compared,
  after: Compared,
  versions: Versions,
): Promise<Comparison> {
  if (first.verdict !== 'regression') return first;

  const stored: Replayer = { playAgain: async (scenes) => scenes.flatMap(({ id }) => before.results.get(id) ?? []) };
  const suspected = fallsBehind(before, after, first.changes);
  const ungraded: Fall[] = [];
  let falls = suspected;
  for (let replay = 0; replay < REPLAYS; replay++) {
    falls = await fallsThatRecur(falls, { ...versions, before: versions.before ?? stored }, (fall, pair) => {
      const recurs = hasFallen(fall, pair);
      if (recurs === undefined) ungraded.push(fall);
      return recurs === true;
    });
  }

  const reasonsOf = (given: readonly Fall[]): string[] => [...new Set(given.map(({ reason }) => reason))];
  const confirmed = reasonsOf(falls);
  const changes = first.changes.map((change) => ({
    ...change,
    isWorse: falls.some(
      ({ by, dimension, view }) => by === 'score' && dimension === change.dimension && view === change.view,
    ),
  }));
  if (confirmed.length > 0) return { ...first, changes, reasons: confirmed };
  const doubts = [
    ...reasonsOf(ungraded).map((reason) => `A replay was not played or graded, so this is unconfirmed: ${reason}`),
    ...doubtsAbout(before, after, changes),
  ];
  if (doubts.length > 0) return { ...first, changes, verdict: 'inconclusive', reasons: doubts };
  const reasons = reasonsOf(suspected).map((reason) => `This did not last in the replays: ${reason}`);
  return { ...first, changes, verdict: 'no_regression', reasons };
}
