import type { SceneResult } from './result.js';
import type { Scene } from './scene.js';

/** One version of the agent, which gives new results for scenes that it has played before. */
export interface Replayer {
  playAgain(scenes: readonly Scene[]): Promise<SceneResult[]>;
}

/** One scene's results, without a change and with it. A side is missing if it never began the scene. */
export type ResultPair = [before: SceneResult | undefined, after: SceneResult | undefined];

/** Among many scenes, some fall by chance. This has both versions play them once more, and keeps the falls that recur. */
export async function fallsThatRecur<Fall extends { scene: string }>(
  falls: readonly Fall[],
  { before, after, scenes }: { before: Replayer; after: Replayer; scenes: readonly Scene[] },
  recurs: (fall: Fall, replayed: ResultPair) => boolean,
): Promise<Fall[]> {
  const suspects = scenes.filter(({ id }) => falls.some(({ scene }) => scene === id));
  if (suspects.length === 0) return [];
  const [was, is] = [await before.playAgain(suspects), await after.playAgain(suspects)];
  return falls.filter((fall) => {
    const isOfFall = ({ scene }: SceneResult): boolean => scene === fall.scene;
    return recurs(fall, [was.find(isOfFall), is.find(isOfFall)]);
  });
}
