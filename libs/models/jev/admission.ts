import { z } from 'zod';
import type { ChoiceQuestion, ScoreQuestion } from './questions.js';

/** How far from 1 a distribution may sum, unless `verify.tolerance` says otherwise. */
export const STRICT_TOLERANCE = 1e-5;

/** Keeps the rounding of a sum from refusing a distribution that is exactly at the tolerance. */
const ROUNDING = 1e-12;

export interface ChoiceAnswer<Option extends string> {
  choice: Option;
  confidence: number;
  probabilities: Record<Option, number>;
}

export interface NoulAnswer {
  /** The probability that the condition holds. */
  noul: number;
}

export interface ScoreAnswer {
  /** The expected level, from 0. It ranks candidates, and is not a confidence. */
  score: number;
  confidence: number;
  /** By level. */
  probabilities: Record<string, number>;
}

/** `problem` is our own wording, and quotes nothing of the reply. */
export type Admission<Answers> = { answers: Answers } | { problem: string };

const probability = z.number().min(0).max(1);
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
const keysOf = <Key extends string>(record: Record<Key, unknown>): Key[] =>
  Object.keys(record).filter((key): key is Key => key in record);

/** A probability for each of the keys and for no other. */
const distribution = <Key extends string>(keys: Key[], tolerance: number): z.ZodType<Record<Key, number>> =>
  z
    .record(z.enum(keys), probability)
    .refine(
      (given) => Math.abs(sum(Object.values<number>(given)) - 1) <= tolerance + ROUNDING,
      `its probabilities do not sum to 1 within verify.tolerance, which is ${tolerance}`,
    );

export function choiceAnswer<Option extends string>(
  { criteria }: ChoiceQuestion<Record<Option, string>>,
  tolerance = STRICT_TOLERANCE,
): z.ZodType<ChoiceAnswer<Option>> {
  const options = keysOf(criteria);
  return z
    .object({
      type: z.literal('choice'),
      choice: z.literal(options),
      confidence: probability,
      probabilities: distribution(options, tolerance),
    })
    .refine(
      ({ choice, probabilities }) => options.every((option) => probabilities[option] <= probabilities[choice]),
      'its choice does not have the highest probability',
    );
}

export const noulAnswer: z.ZodType<NoulAnswer> = z.object({ type: z.literal('noul'), noul: probability });

export function scoreAnswer({ criteria }: ScoreQuestion, tolerance = STRICT_TOLERANCE): z.ZodType<ScoreAnswer> {
  const levels = criteria.map((_, level) => String(level));
  const top = levels.length - 1;
  const expected = (given: Record<string, number>): number => sum(levels.map((level, at) => at * (given[level] ?? 0)));
  return z
    .object({
      type: z.literal('score'),
      score: z.number().min(0).max(top),
      confidence: probability,
      legend: z
        .record(z.enum(levels), z.unknown())
        .refine((legend) => criteria.every((text, at) => legend[at] === text), 'its legend is not the one asked for'),
      probabilities: distribution(levels, tolerance),
    })
    .refine(
      ({ score, probabilities }) => Math.abs(score - expected(probabilities)) <= tolerance * levels.length + ROUNDING,
      `its score is not the expected value of its probabilities within verify.tolerance, which is ${tolerance}`,
    );
}

/** Takes a reply only when it answers exactly the questions named in `expected`, each as its schema demands. */
export function admit<Shape extends z.ZodRawShape>(
  raw: string,
  expected: Shape,
): Admission<z.output<z.ZodObject<Shape, z.core.$strict>>> {
  let reply: unknown;
  try {
    reply = JSON.parse(raw);
  } catch {
    return { problem: 'it is not JSON' };
  }
  const envelope = z.object({ model: z.string(), answers: z.unknown() }).safeParse(reply);
  const result = z.strictObject(expected).safeParse(envelope.data?.answers);
  if (result.success) return { answers: result.data };
  const [issue] = result.error.issues;
  return { problem: issue?.code === 'custom' ? issue.message : 'its types, keys or ranges are wrong' };
}
