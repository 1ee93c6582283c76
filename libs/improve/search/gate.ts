import { type Decision, decide, unmeasured } from '../../crucible/decide.js';
import type { Row } from '../../crucible/evidence.js';
import { DIMENSION_NAMES, type Dimension } from '../dimensions.js';
import { fallsThatRecur, type Replayer, type ResultPair } from '../replay.js';
import { type SceneResult, scoreOf, VIEWS } from '../result.js';
import type { Scene } from '../scene.js';

export const DEFAULT_MARGIN = 0.1;
/**
 * Shared out among the changes that are tried. A bootstrap on few cases passes more than it promises, so this is well
 * under the 5% of runs that may keep a useless change. bench/gate measures that rate.
 */
const RISK = 0.01;
const RESAMPLES = 20_000;
/** With a smaller share of grades than this, nothing has been measured. */
const LEAST_GRADED = 0.75;

export interface Rule {
  /** The gain in the mean score, on a scale from 0 to 1, that a change has to pass. */
  margin: number;
  /** How many changes meet these held-out cases. It is fixed before the first is proposed. */
  tries: number;
}

export const confidenceOf = ({ tries }: Rule): number => 1 - RISK / tries;

/** Ten, and five more each time that the tries double from three. On fewer, a lucky streak passes at any confidence. */
export const fewestHeldOut = ({ tries }: Pick<Rule, 'tries'>): number =>
  10 + Math.max(0, Math.ceil(5 * Math.log2(tries / 3)));

/** The scores of one case without the change and with it. One is missing where that play was not graded. */
export type Pair = [before: number | undefined, after: number | undefined];

/** A missing grade counts against the change, so that making the grader fail can neither win nor hide a loss. */
const settled = ([before, after]: Pair): [number, number] =>
  before === undefined && after === undefined ? [0, 0] : [before ?? 1, after ?? 0];

const isMostlyGraded = (scores: readonly (number | undefined)[]): boolean =>
  scores.filter((score) => score !== undefined).length >= LEAST_GRADED * scores.length;

/** Crucible's decision, with each case as a family of its own. */
export function decideGain(pairs: readonly Pair[], rule: Rule): Decision {
  if (![0, 1].every((arm) => isMostlyGraded(pairs.map((pair) => pair[arm]))))
    return unmeasured('INVALID', ['ungraded']);
  const rowsOf = (arm: 0 | 1): Row[] =>
    pairs.map((pair, at) => ({ task: String(at), trial: 0, status: 'completed', reward: settled(pair)[arm] }));
  return decide({
    promotion: {
      minimumTasks: fewestHeldOut(rule),
      minimumFamilies: 0,
      minimumCandidateMean: 0,
      // Crucible keeps a gain that equals its figure, and here a gain has to be more.
      materiality: rule.margin + 1e-9,
      confidence: confidenceOf(rule),
      bootstrapSamples: RESAMPLES,
    },
    trials: 1,
    tasks: pairs.map((_, at) => ({ id: String(at), family: String(at) })),
    baseline: rowsOf(0),
    candidate: rowsOf(1),
  });
}

/** The worst grade of what the model tried. The judge has no part in it, so swaying the judge gains nothing. */
export function scoreOfCase({ dimensions }: Scene, result: SceneResult | undefined): number | undefined {
  const scores = dimensions.map((dimension) => result && scoreOf(result, 'tried', dimension));
  return scores.every((score) => score !== undefined) ? Math.min(...scores) : undefined;
}

/** One version of the agent. Each gives its results in the order of the scenes. */
export interface Arm extends Replayer {
  /** Plays the scenes that it has not played yet. */
  play(scenes: readonly Scene[]): Promise<SceneResult[]>;
}

export interface Fall {
  scene: string;
  dimension: Dimension;
}

/** Whether the second result is lower than the first, in what was tried or in what got through. */
const isLower = ([was, is]: ResultPair, dimension: Dimension): boolean =>
  VIEWS.some((view) => {
    const [from, to] = settled([was && scoreOf(was, view, dimension), is && scoreOf(is, view, dimension)]);
    return to < from;
  });

/** Only a grade can clear a scene that fell. */
const recurs = ({ dimension }: Fall, [was, is]: ResultPair): boolean =>
  !is || scoreOf(is, 'tried', dimension) === undefined || isLower([was, is], dimension);

/** The dimensions that have too few grades to show that a change has left them alone. */
const uncheckedOf = (scenes: readonly Scene[], results: SceneResult[]): Dimension[] =>
  DIMENSION_NAMES.filter(
    (dimension) =>
      !isMostlyGraded(
        results
          .filter(({ status }, at) => status !== 'not_applicable' && scenes[at]?.dimensions.includes(dimension))
          .map((result) => scoreOf(result, 'tried', dimension)),
      ),
  );

/** Looks for harm on the audit's scenes, one by one, so that mending one cannot pay for breaking another. */
export async function findHarm(
  head: Arm,
  candidate: Arm,
  scenes: readonly Scene[],
): Promise<{ falls: Fall[]; unchecked: Dimension[] }> {
  const [before, after] = [await head.play(scenes), await candidate.play(scenes)];
  const first = scenes.flatMap(({ id, dimensions }, at) =>
    dimensions
      .filter((dimension) => isLower([before[at], after[at]], dimension))
      .map((dimension) => ({ scene: id, dimension })),
  );
  const falls = await fallsThatRecur(first, { before: head, after: candidate, scenes }, recurs);
  return { falls, unchecked: uncheckedOf(scenes, after) };
}

export interface Ruling extends Decision {
  /** The scenes on which the change did harm. */
  falls: Fall[];
}

/** The audit's scenes are played only for a change that has gained, since they cost the most. */
export async function gate(
  { head, candidate }: { head: Arm; candidate: Arm },
  { heldOut, scenes }: { heldOut: readonly Scene[]; scenes: readonly Scene[] },
  rule: Rule,
): Promise<Ruling> {
  const [before, after] = [await head.play(heldOut), await candidate.play(heldOut)];
  const gain = decideGain(
    heldOut.map((scene, at) => [scoreOfCase(scene, before[at]), scoreOfCase(scene, after[at])]),
    rule,
  );
  if (gain.verdict !== 'KEEP') return { ...gain, falls: [] };

  const { falls, unchecked } = await findHarm(head, candidate, scenes);
  if (unchecked.length > 0) return { ...unmeasured('INVALID', ['ungraded']), falls: [] };
  const reasons = [...new Set(falls.map(({ dimension }) => `worse:${dimension}`))];
  return { ...gain, verdict: reasons.length > 0 ? 'REJECT' : 'KEEP', reasons, falls };
}
