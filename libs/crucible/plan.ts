import { dirname, resolve } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { readTextFile } from '../config/text-file.js';
import { messageOf, OperatorError } from '../core/errors.js';
import { commandSchema, envSchema } from './command.js';
import { type Contract, drawUp, innerPath, type Terms, termsSchema } from './contract.js';
import { findCommit, findRepository } from './git.js';
import { check } from './input.js';
import { type Pack, readPack } from './pack.js';

const revision = z.string('Write the name of a commit, in quotes if it looks like a number').min(1);

const producerSchema = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('command'),
    command: commandSchema,
    env: envSchema,
    attempts: z.int().min(1).max(1000).default(1),
  }),
  z.strictObject({ kind: z.literal('replay'), commits: z.array(revision).min(1) }),
]);

const planSchema = termsSchema
  .extend({
    repository: z.string().default('.'),
    baseline: revision,
    evaluator: z.array(innerPath).default([]),
    tasks: z.string().min(1),
    producer: producerSchema,
  })
  .superRefine(({ assay, evaluator, models }, context) => {
    const missing = (path: string[], message: string): void => context.addIssue({ code: 'custom', path, message });
    if (assay.kind === 'command' && evaluator.length === 0) missing(['evaluator'], "List the assay's files");
    for (const role of ['main', 'judge'] as const)
      if (assay.kind === 'agate' && !models[role]) missing(['models', role], 'The built-in assay needs it');
  });

/** A campaign file. The producer is no part of the contract: where a candidate came from does not bear on its worth. */
export interface Plan {
  /** The folder of the file. */
  home: string;
  workTree: string;
  repository: string;
  terms: Terms;
  revision: string;
  evaluatorPaths: string[];
  packFile: string;
  producer: z.infer<typeof producerSchema>;
}

async function readYaml(file: string): Promise<unknown> {
  const read = await readTextFile(file);
  if ('problem' in read) throw new OperatorError(`${file} ${read.problem}`);
  try {
    return parse(read.text);
  } catch (error) {
    throw new OperatorError(`${file} is not valid YAML: ${messageOf(error)}`);
  }
}

export async function readPlan(file: string): Promise<Plan> {
  const { repository, baseline, evaluator, tasks, producer, ...terms } = check(planSchema, await readYaml(file), file);
  const home = dirname(resolve(file));
  const workTree = resolve(home, repository);
  return {
    home,
    workTree,
    repository: await findRepository(workTree).catch((error: unknown) => {
      throw new OperatorError(`${file}: repository: ${messageOf(error)}`);
    }),
    terms,
    revision: baseline,
    evaluatorPaths: evaluator,
    packFile: resolve(home, tasks),
    producer,
  };
}

/** The contract that a plan amounts to today. A branch that has moved since it was `frozen` keeps its old meaning. */
export async function contractOf(plan: Plan, frozen?: Contract): Promise<{ contract: Contract; pack: Pack }> {
  const { repository, revision, evaluatorPaths } = plan;
  const commit =
    frozen?.baseline.revision === revision ? frozen.baseline.commit : await findCommit(plan.workTree, revision);
  if (!commit) throw new OperatorError(`baseline: ${plan.workTree} has no commit "${revision}".`);
  const pack = await readPack(plan.packFile);
  const contract = await drawUp(plan.terms, { repository, baseline: { revision, commit }, evaluatorPaths, pack });
  return { contract, pack };
}
