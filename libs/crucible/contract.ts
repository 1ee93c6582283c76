import { z } from 'zod';
import { OperatorError } from '../core/errors.js';
import { matchesPattern } from '../core/text.js';
import { commandSchema, envSchema } from './command.js';
import { codeSchema, label, promotionSchema, trialsSchema } from './evidence.js';
import { isLink, type TreeFile, treeOf } from './git.js';
import { distinct, hashOf } from './input.js';
import { checkHidden, checkSize, type Pack, taskStubSchema } from './pack.js';

export const commitSchema = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/, 'Expected the full id of a commit');

export const innerPath = z
  .string()
  .transform((path) => path.replace(/^\.\/|\/$/g, ''))
  .refine(
    (path) => path.split('/').every((part) => !['', '.', '..'].includes(part)),
    'Write a relative path with no ".." in it',
  );

const modelName = z.string().regex(/^(jev|[^/\s]+\/\S+)$/, 'Write provider/model');

const assaySchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('command'), command: commandSchema, env: envSchema }),
  z.strictObject({
    kind: z.literal('agate'),
    config: innerPath.default('agate.yaml'),
    agent: label.default('default'),
  }),
]);

/** It objects when its command fails on the candidate, or when a row of the candidate has this failure code. */
const vetoSchema = z
  .strictObject({ name: codeSchema, command: commandSchema.optional(), env: envSchema, failure: codeSchema.optional() })
  .refine(({ command, failure }) => !command !== !failure, 'Give either command or failure');

/** The terms that a contract takes from the campaign file as they are. */
export const termsSchema = z.strictObject({
  name: z.string().regex(/^[A-Za-z\d][\w-]{0,63}$/, 'Write up to 64 letters, digits, _ and -'),
  allowedPaths: z.array(innerPath).min(1),
  trials: trialsSchema.default(1),
  seed: z
    .int()
    .min(0)
    .max(2 ** 32 - 1)
    .default(0),
  models: z.strictObject({ main: modelName, judge: modelName, user: modelName }).partial().default({}),
  assay: assaySchema,
  promotion: promotionSchema,
  /** For each attempt, both arms together. */
  budget: z.strictObject({
    calls: z.int().min(0),
    tokens: z.int().min(0),
    usd: z.number().min(0),
    seconds: z.number().positive().max(604_800),
    changedLines: z.int().min(1).max(10_000),
  }),
  vetoes: z.array(vetoSchema).superRefine(distinct('name')).default([]),
});

export const contractSchema = termsSchema.extend({
  baseline: z.strictObject({ revision: z.string(), commit: commitSchema }),
  evaluator: z.strictObject({ paths: z.array(innerPath), files: z.array(z.string()), hash: z.string() }),
  tasks: z.array(taskStubSchema),
});

export type Terms = z.infer<typeof termsSchema>;
export type Contract = z.infer<typeof contractSchema>;

/** A pattern covers a file, or a folder and all that is in it. */
export const covers = (patterns: readonly string[], path: string): boolean =>
  patterns.some((pattern) => matchesPattern(pattern, path) || matchesPattern(`${pattern}/*`, path));

export function evaluatorIn(tree: Map<string, TreeFile>, paths: string[]): Contract['evaluator'] {
  const entries = [...tree].filter(([path]) => covers(paths, path));
  return { paths, files: entries.map(([path]) => path), hash: hashOf(entries) };
}

interface Sources {
  repository: string;
  baseline: Contract['baseline'];
  evaluatorPaths: string[];
  pack: Pack;
}

/** Pins all that the terms only name. */
export async function drawUp(terms: Terms, { repository, baseline, evaluatorPaths, pack }: Sources): Promise<Contract> {
  checkSize(pack, terms.promotion);
  await checkHidden(pack, repository, baseline.commit);
  const tree = await treeOf(repository, baseline.commit);
  for (const [at, pattern] of evaluatorPaths.entries()) {
    const files = [...tree].filter(([path]) => covers([pattern], path));
    const [link] = files.find(([, file]) => isLink(file)) ?? [];
    if (files.length === 0) throw new OperatorError(`evaluator[${at}]: the baseline commit has no ${pattern}.`);
    if (link) throw new OperatorError(`evaluator[${at}]: ${link} is a link, whose target no hash would cover.`);
  }
  return { ...terms, baseline, evaluator: evaluatorIn(tree, evaluatorPaths), tasks: pack.stubs };
}
