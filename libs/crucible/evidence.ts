import { sum } from 'd3-array';
import { z } from 'zod';
import { distinct } from './input.js';

export const MAX_TASKS = 10_000;
/** Families times resamples. It keeps a decision to a few seconds. */
export const MAX_DRAWS = 200_000_000;

export const label = z.string().min(1).max(200);
export const trialsSchema = z.int().min(1).max(100);
const share = z.number().min(0).max(1);
const amount = z.number().min(0);

/** A producer is told these, so there is no room in one for a sentence. */
export const codeSchema = z.string().regex(/^[a-z][a-z\d_]{0,39}$/, 'Write a short code, such as wrong_answer');

export const promotionSchema = z.strictObject({
  minimumTasks: z.int().min(0),
  minimumFamilies: z.int().min(0),
  minimumCandidateMean: share,
  materiality: share,
  confidence: z.number().gt(0).lt(1),
  bootstrapSamples: z.int().min(1).max(1_000_000),
});

export const RESOURCES = ['calls', 'tokens', 'usd', 'seconds', 'changedLines'] as const;
export type Resource = (typeof RESOURCES)[number];

const amountsSchema = z.partialRecord(z.enum(RESOURCES), amount);
const usageSchema = z.strictObject({ calls: amount, tokens: amount, usd: amount }).partial();

/** Keys that an outside suite adds are dropped. */
export const rowSchema = z
  .object({
    task: label,
    trial: z.int().min(0),
    status: z
      .string()
      .toLowerCase()
      .pipe(z.enum(['completed', 'infrastructure_error'])),
    reward: share.nullish(),
    /** The hash of the contract under which it was measured. */
    contract: z.string().optional(),
    correct: z.boolean().optional(),
    delivered: z.boolean().optional(),
    failures: z.array(codeSchema).max(20).optional(),
    usage: usageSchema.optional(),
  })
  .refine(({ status, reward }) => status !== 'completed' || typeof reward === 'number', {
    path: ['reward'],
    error: 'A completed row needs a reward from 0 to 1',
  });

/** All that a decision rests on. */
export const evidenceSchema = z
  .strictObject({
    contract: z.string().optional(),
    promotion: promotionSchema,
    trials: trialsSchema,
    tasks: z
      .array(z.object({ id: label, family: label }))
      .min(1)
      .max(MAX_TASKS)
      .superRefine(distinct('id')),
    baseline: z.array(rowSchema),
    candidate: z.array(rowSchema),
    budget: amountsSchema.optional(),
    spent: amountsSchema.optional(),
    /** The veto checks that objected. */
    vetoes: z.array(codeSchema).optional(),
    /** An assay or a veto check failed to run to its end, whatever rows there are. */
    isCutShort: z.boolean().optional(),
  })
  .refine(({ tasks, promotion }) => countFamilies(tasks) * promotion.bootstrapSamples <= MAX_DRAWS, {
    path: ['promotion', 'bootstrapSamples'],
    error: `Families times samples may be at most ${MAX_DRAWS}`,
  });

export type Row = z.infer<typeof rowSchema>;
export type Usage = Required<z.infer<typeof usageSchema>>;
export type Evidence = z.infer<typeof evidenceSchema>;

export const ARMS = ['baseline', 'candidate'] as const;
export type ArmName = (typeof ARMS)[number];

export const countFamilies = (tasks: readonly { family: string }[]): number =>
  new Set(tasks.map(({ family }) => family)).size;

export const usageOf = (items: readonly Pick<Row, 'usage'>[]): Usage => ({
  calls: sum(items, ({ usage }) => usage?.calls),
  tokens: sum(items, ({ usage }) => usage?.tokens),
  usd: sum(items, ({ usage }) => usage?.usd),
});
