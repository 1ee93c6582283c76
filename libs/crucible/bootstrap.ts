import { randomLcg } from 'd3-random';
import { hashOf } from './input.js';

/** ceil((1 − confidence) × samples) − 1, as on paper. In binary, (1 − 0.95) × 10000 is a little over 500. */
export const boundIndex = (confidence: number, samples: number): number =>
  Math.max(0, Math.ceil((1 - confidence) * samples - 1e-8) - 1);

/** A one-sided percentile bound on the mean. The seed is the data, so nobody can try seeds until one passes. */
export function lowerBoundOf(differences: readonly number[], confidence: number, samples: number): number {
  const values = Float64Array.from(differences).sort();
  const random = randomLcg(Number.parseInt(hashOf([...values]).slice(0, 8), 16) / 2 ** 32);
  const means = Float64Array.from({ length: samples }, () => {
    let total = 0;
    for (let drawn = 0; drawn < values.length; drawn++) total += values[Math.floor(random() * values.length)] ?? 0;
    return total / values.length;
  });
  return means.sort()[boundIndex(confidence, samples)] ?? 0;
}
