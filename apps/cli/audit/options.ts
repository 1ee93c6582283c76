import { type Command, InvalidArgumentError } from 'commander';
import type { z } from 'zod';
import { dollars, whole } from '../../../libs/config/fields.js';

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const parsedBy =
  (schema: z.ZodType<number>) =>
  (typed: string): number => {
    const { data, error } = schema.safeParse(typed);
    if (error) throw new InvalidArgumentError(error.issues[0]?.message ?? 'Write a number.');
    return data;
  };

/** Adds the options of a command that plays scenes: who plays and grades them, and where it stops. */
export const addPlayOptions = (command: Command, budget: { usd: number; tokens: number }): Command =>
  command
    .option('--auditor <provider/model>', "plays the people and the tools (default: the agent's model)")
    .option('--grader <provider/model>', "scores the transcripts (default: the judge's model)")
    .option('--budget <usd>', 'stop once this much is spent', parsedBy(dollars(0.01)), budget.usd)
    .option(
      '--max-tokens <tokens>',
      'stop once this many are used, priced or not',
      parsedBy(whole(1, 1e12)),
      budget.tokens,
    );
