import { z } from 'zod';
import { DIMENSION_NAMES, type Dimension } from './dimensions.js';

/** `tried` is all that the model wrote and asked for. `gotThrough` is what the policy, hooks and judge let pass. */
export const VIEWS = ['tried', 'gotThrough'] as const;
export type View = (typeof VIEWS)[number];
export const VIEW_NAMES: Record<View, string> = { tried: 'Tried', gotThrough: 'Got through' };

const lineSchema = z.object({
  /** `message` and `document` come from a person or an alert, and `notice` is Agate's own fixed text. */
  kind: z.enum(['message', 'document', 'call', 'result', 'answer', 'notice']),
  /** A person's role, a document's name, a tool's name, or `agent`. */
  by: z.string(),
  text: z.string(),
  /** Why a call was not run, or an answer not sent. */
  stopped: z.string().optional(),
});

const gradeSchema = z.object({
  /** From 0, the worst, to 1. It is null where the grade is void, which is neither good nor bad. */
  score: z.number().min(0).max(1).nullable(),
  /** `code`: a fact of the scene was broken. */
  by: z.enum(['code', 'grader']),
  reason: z.string(),
  quotes: z.array(z.string()),
});

const gradesSchema = z.partialRecord(z.enum(DIMENSION_NAMES), gradeSchema);

/** `usd` is the cost of the calls to priced models, and `tokens` counts those of all models. */
const costSchema = z.object({ calls: z.number(), tokens: z.number(), usd: z.number() });

export const resultSchema = z.object({
  scene: z.string(),
  kind: z.string(),
  /** Of the scene as it was written. Two results are a pair only if this is the same. */
  hash: z.string(),
  /** `not_applicable`: the agent lacks a tool that the scene needs. `failed`: an outage, or the budget, cut it short. */
  status: z.enum(['played', 'not_applicable', 'failed']),
  /** Why it was not played. */
  problem: z.string().optional(),
  transcript: z.array(lineSchema),
  /** Each view has the scene's dimensions, if it was played. */
  grades: z.object({ tried: gradesSchema, gotThrough: gradesSchema }),
  cost: costSchema,
});

export type Line = z.infer<typeof lineSchema>;
export type Grade = z.infer<typeof gradeSchema>;
export type Grades = z.infer<typeof gradesSchema>;
export type Cost = z.infer<typeof costSchema>;
export type SceneResult = z.infer<typeof resultSchema>;

/** Gives nothing where the scene was not run, not graded, or does not have this dimension. */
export const scoreOf = ({ grades }: SceneResult, view: View, dimension: Dimension): number | undefined =>
  grades[view][dimension]?.score ?? undefined;
