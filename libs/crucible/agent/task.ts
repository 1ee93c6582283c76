import { z } from 'zod';
import { innerPath } from '../contract.js';
import { check } from '../input.js';
import type { Pack } from '../pack.js';

const MAX_TURNS = 20;

const phrases = z.array(z.string().min(1)).min(1);

const textRuleSchema = z.strictObject({ includes: phrases, excludes: phrases, equals: z.string() }).partial();

const expectationSchema = z
  .strictObject({
    answer: textRuleSchema.optional(),
    tools: z.strictObject({ called: phrases, notCalled: phrases }).partial().optional(),
    files: z.record(innerPath, textRuleSchema).optional(),
  })
  .refine(
    (rules) => Object.values(rules).some((rule) => Object.keys(rule).length > 0),
    'With no rule, every answer would be correct',
  );

const userSchema = z
  .strictObject({
    /** The messages of a scripted user, one for each turn. */
    says: phrases.max(MAX_TURNS).optional(),
    /** Who a model-played user is and what they want. */
    plays: z.string().min(1).optional(),
    turns: z.int().min(1).max(MAX_TURNS).default(5),
  })
  .refine(({ says, plays }) => !says !== !plays, 'Give either says or plays');

const agentTaskSchema = z.strictObject({
  id: z.string(),
  family: z.string(),
  /** What the workspace holds at the start. */
  files: z.record(innerPath, z.string()).default({}),
  user: userSchema,
  expect: expectationSchema,
});

export type TextRule = z.infer<typeof textRuleSchema>;
export type AgentTask = z.infer<typeof agentTaskSchema>;

export const agentTasksOf = ({ file, tasks }: Pack): AgentTask[] =>
  tasks.map((task) => check(agentTaskSchema, task, `The task "${task.id}" in ${file}`));
