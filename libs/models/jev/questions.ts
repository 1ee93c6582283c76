import type { ChoiceQuestion, NoulQuestion, ScoreQuestion } from '@typesafe-ai/sdk';

export type { ChoiceQuestion, NoulQuestion, Questions, ScoreQuestion } from '@typesafe-ai/sdk';

// The SDK has builders of these names too, but importing them would load it for an installation that has no Jev.

function checkCount(count: number, most: number, what: string): void {
  if (count < 2 || count > most) throw new RangeError(`A question takes 2 to ${most} ${what}, not ${count}`);
}

/** Which one of the options holds? Each is given with its description. */
export function choice<Option extends string>(
  instructions: string,
  criteria: Record<Option, string>,
): ChoiceQuestion<Record<Option, string>> {
  checkCount(Object.keys(criteria).length, 255, 'options');
  return { type: 'choice', instructions, criteria };
}

/** Does a condition hold? It cannot say that the evidence is missing, so it never judges a delivery alone. */
export const noul = (instructions: string, criteria?: { true: string; false: string }): NoulQuestion => ({
  type: 'noul',
  instructions,
  criteria,
});

/** Which of the levels fits, from the lowest up? */
export function score(instructions: string, levels: readonly [string, string, ...string[]]): ScoreQuestion {
  checkCount(levels.length, 10, 'levels');
  return { type: 'score', instructions, criteria: levels };
}
