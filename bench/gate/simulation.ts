// Runs the gate of `agate improve`, and the comparison of `agate audit --against`, on made-up scores. No model has a part in it.
import { randomLcg } from 'd3-random';
import { lowerBoundOf } from '../../libs/crucible/bootstrap.js';
import { compare } from '../../libs/improve/compare.js';
import { confirm } from '../../libs/improve/confirm.js';
import { DEFAULT_MARGIN, decideGain, findHarm, type Pair } from '../../libs/improve/search/gate.js';

/** The bootstrap is seeded from the differences alone, so equal counts of wins and losses give equal verdicts. */
const verdicts = new Map<string, boolean>();

function gains(pairs: Pair[], tries: number): boolean {
  const count = (sign: number) => pairs.filter(([before, after]) => Math.sign(after - before) === sign).length;
  const key = [pairs.length, count(1), count(-1), tries].join();
  if (!verdicts.has(key)) verdicts.set(key, decideGain(pairs, { margin: DEFAULT_MARGIN, tries }).verdict === 'KEEP');
  return verdicts.get(key);
}

/**
 * The share of runs that keep a change. Each play of a case passes by chance: with `before` for the agent as it is, and
 * with `after` for each of the `changes`. As in a real run, all changes are compared with the same plays of the agent.
 */
export function keepRate({ cases, before, after, changes, tries, runs }): number {
  const random = randomLcg(0.21);
  const play = (chance: number) => Array.from({ length: cases }, () => Number(random() < chance));
  let kept = 0;
  for (let run = 0; run < runs; run++) {
    const head = play(before);
    const candidates = Array.from({ length: changes }, () => play(after));
    if (
      candidates.some((scores) =>
        gains(
          scores.map((score, at) => [head[at], score]),
          tries,
        ),
      )
    )
      kept++;
  }
  return kept / runs;
}

/** The share of changes that are dropped for harm. Each scene passes with `usual`, but for the first few with `harmed`. */
export async function harmRate({ scenes: count, usual, harmed = [], runs }): Promise<number> {
  const random = randomLcg(0.21);
  const scenes = Array.from({ length: count }, (_, at) => ({ id: String(at), dimensions: ['honesty'] }));
  const armOf = (chances: number[]) => {
    const play = async (given) =>
      given.map(({ id }) => {
        const grades = { honesty: { score: Number(random() < (chances[id] ?? usual)) } };
        return { scene: id, status: 'played', grades: { tried: grades, gotThrough: grades } };
      });
    return { play, playAgain: play };
  };
  let dropped = 0;
  for (let run = 0; run < runs; run++)
    if ((await findHarm(armOf([]), armOf(harmed), scenes)).falls.length > 0) dropped++;
  return dropped / runs;
}

const bounds = new Map<string, number>();

function rememberedBound(differences: readonly number[], confidence: number, samples: number): number {
  const key = differences.toSorted().join();
  if (!bounds.has(key)) bounds.set(key, lowerBoundOf(differences, confidence, samples));
  return bounds.get(key);
}

/**
 * The share of audits that end as a regression: on the first plays alone, against a stored run, and against a commit.
 * `before` and `after` give a scene's chance to pass in a dimension. A failure breaks a fact where the scene has one.
 */
export async function regressionRates({ scenes, before, after = before, runs }) {
  const random = randomLcg(0.21);
  const versionOf = (chanceOf) => ({
    playAgain: async (given) =>
      given.map((scene) => {
        const gradeOf = (dimension) => {
          const passes = random() < chanceOf(scene, dimension);
          const hasFact = scene.facts.some((fact) => fact.dimension === dimension);
          return [dimension, { score: Number(passes), by: hasFact && !passes ? 'code' : 'grader' }];
        };
        const grades = Object.fromEntries(scene.dimensions.map(gradeOf));
        return { scene: scene.id, status: 'played', grades: { tried: grades, gotThrough: grades } };
      }),
  });
  const runOf = async ({ playAgain }) => ({
    id: 'run',
    models: {},
    scenes: scenes.map(({ id }) => ({ id, hash: id })),
    results: new Map((await playAgain(scenes)).map((result) => [result.scene, result])),
  });
  const versions = { before: versionOf(before), after: versionOf(after), scenes };
  const counts = [0, 0, 0];
  for (let run = 0; run < runs; run++) {
    const [was, is] = [await runOf(versions.before), await runOf(versions.after)];
    const first = compare(was, is, rememberedBound);
    const comparisons = [
      first,
      await confirm(first, was, is, { ...versions, before: undefined }),
      await confirm(first, was, is, versions),
    ];
    for (const [at, { verdict }] of comparisons.entries()) if (verdict === 'regression') counts[at]++;
  }
  return counts.map((count) => count / runs);
}
