import { InvalidArgumentError } from 'commander';
import type { z } from 'zod';

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const parsedBy =
  (schema: z.ZodType<number>) =>
  (typed: string): number => {
    const { data, error } = schema.safeParse(typed);
    if (error) throw new InvalidArgumentError(error.issues[0]?.message ?? 'Write a number.');
    return data;
  };
