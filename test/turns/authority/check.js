import fc from 'fast-check';
import { expect } from 'vitest';
import { breachesIn } from './oracle.js';
import { play } from './play.js';

const seed = Number(process.env.TEST_SEED ?? 1);

/** Plays one of the plans. It must show no breach, and meet each situation that `coverageOf` counts. */
export async function checkPlan(startBot, plans, coverageOf) {
  const property = fc.asyncProperty(plans, async (plan) => {
    const evidence = await play(startBot, plan);
    expect(breachesIn(evidence)).toEqual([]);
    expect(Object.entries(coverageOf(evidence)).flatMap(([what, count]) => (count === 0 ? what : []))).toEqual([]);
  });
  // One plan is many conversations. Shrinking it would start Agate hundreds of times.
  const { failed, errorInstance } = await fc.check(property, { seed, numRuns: 1, unbiased: true, endOnFailure: true });
  if (failed) throw errorInstance;
}
