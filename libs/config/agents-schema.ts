import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Catalog } from './catalog.js';
import { destinationSchema } from './chat-ids.js';
import { type AgentConfig, EFFORTS } from './config.js';
import { dollars, flag, isMapping, list, named, oneOf, ownName, refuse, section, text, whole } from './fields.js';
import { modelSchema } from './models-schema.js';
import { suggest } from './problems.js';
import { readTextFile } from './text-file.js';
import { toolPattern } from './tool-patterns.js';

export const pathFrom = (folder: string): z.ZodType<string, string> =>
  text('a path').transform((path, context) =>
    path.startsWith('~/') ? refuse(context, 'Only a shell expands ~. Write the path in full.') : resolve(folder, path),
  );

/** Spaces that an editor leaves behind would change the prompt, and with it the provider's cache. */
export const tidyInstructions = (instructions: string): string =>
  instructions
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n')
    .trim();

const instructionsFile = (folder: string): z.ZodType<string> =>
  pathFrom(folder).transform(async (path, context) => {
    if (path.includes('\n')) return refuse(context, 'This key names a file. Move the text to one, such as AGENT.md.');
    const file = await readTextFile(path);
    return 'text' in file ? tidyInstructions(file.text) : refuse(context, `The file ${path} ${file.problem}`);
  });

export const hookFile = (folder: string): z.ZodType<string> =>
  pathFrom(folder).transform(async (path, context) => {
    const found = await stat(path).catch(() => undefined);
    return found?.isFile() ? path : refuse(context, `There is no file at ${path}. Create it, or correct the path.`);
  });

const existingFolder = (folder: string): z.ZodType<string> =>
  pathFrom(folder).transform(async (path, context) => {
    const found = await stat(path).catch(() => undefined);
    return found?.isDirectory()
      ? path
      : refuse(context, `There is no folder at ${path}. Create it, or correct the path.`);
  });

const programsFolder = (folder: string): z.ZodType<string> =>
  existingFolder(folder).transform((path, context) =>
    path.includes(':') ? refuse(context, 'PATH cannot hold a folder with ":" in its path. Rename it.') : path,
  );

const sourceName = (sources: readonly string[]): z.ZodType<string> =>
  text("a source's name").transform((name, context) =>
    sources.includes(name)
      ? name
      : refuse(context, `No source under knowledge has this name. ${suggest(name, sources)}`),
  );

/** The names of the providers, MCP servers and sources to which an agent may refer. */
interface Declared {
  providers: readonly string[];
  servers: readonly string[];
  sources: readonly string[];
}

const agentSchema = (
  folder: string,
  { providers, servers, sources }: Declared,
  { messengers, tools }: Catalog,
): z.ZodType<AgentConfig> =>
  section({
    instructions: instructionsFile(folder)
      .default('')
      .describe('The file that holds its instructions. The `default` agent takes `AGENT.md`, if that exists.'),
    model: modelSchema(providers).optional().describe('Overrides `models.main`.'),
    judge: modelSchema(providers)
      .optional()
      .describe("Overrides `models.judge`. Without either, the judge is chosen to suit the agent's own model."),
    effort: oneOf(EFFORTS).optional().describe('How long its model may reason.'),
    workspace: pathFrom(folder)
      .optional()
      .describe(
        'The only folder that file tools reach and the shell can change. By default each session has a private one.',
      ),
    tools: section({
      allow: list(toolPattern(tools, servers, { grants: true })).describe('Tools that run without asking.'),
      ask: list(toolPattern(tools, servers, { grants: true })).describe(
        'Tools whose every call a reviewer must allow.',
      ),
      deny: list(toolPattern(tools, servers, { grants: false })).describe('Tools that never run.'),
    }),
    limits: section({
      rounds: whole(1, 1000).default(30).describe('Rounds of the model in a turn.'),
      seconds: whole(1, 86_400).default(300).describe("A turn's active time."),
      usd: dollars(0.000001).default(2).describe("A turn's cost."),
      tokens: whole(1, 1_000_000_000).default(2_000_000).describe("A turn's tokens on models that have no price."),
    }),
    shell: section({
      network: flag.default(false).describe('Whether `run_bash` has a network.'),
      folders: list(programsFolder(folder)).describe(
        'Folders of programs that `run_bash` may read and run, first on its `PATH`.',
      ),
    }),
    sendTo: list(destinationSchema(messengers)).describe(
      'The chats to which `send_message` may post, written like `review.chat`.',
    ),
    reflection: flag.default(false).describe('Adds a step between tool rounds that weighs the evidence so far.'),
    skills: list(existingFolder(folder))
      .default(() => [resolve(folder, 'skills')].filter((path) => existsSync(path)))
      .describe('Folders that hold skills, or that are one. By default `skills`, if that exists.'),
    knowledge: list(sourceName(sources)).describe('The names of the sources that it may search.'),
  });

/** There is always a `default` agent, and it alone takes AGENT.md without being told to. */
export function agentsSchema(
  folder: string,
  declared: Declared,
  catalog: Catalog,
): z.ZodType<Record<string, AgentConfig>> {
  const withDefault = (agents: unknown = {}): unknown => {
    if (!isMapping(agents)) return agents;
    const agent = agents.default ?? {};
    if (!isMapping(agent)) return agents;
    const usual = existsSync(resolve(folder, 'AGENT.md')) ? 'AGENT.md' : undefined;
    return { ...agents, default: { ...agent, instructions: agent.instructions ?? usual } };
  };
  return z.preprocess(withDefault, named(ownName, agentSchema(folder, declared, catalog)));
}
