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
    instructions: instructionsFile(folder).default(''),
    model: modelSchema(providers).optional(),
    judge: modelSchema(providers).optional(),
    effort: oneOf(EFFORTS).optional(),
    workspace: pathFrom(folder).optional(),
    tools: section({
      allow: list(toolPattern(tools, servers, { grants: true })),
      ask: list(toolPattern(tools, servers, { grants: true })),
      deny: list(toolPattern(tools, servers, { grants: false })),
    }),
    limits: section({
      rounds: whole(1, 1000).default(30),
      seconds: whole(1, 86_400).default(300),
      usd: dollars(0.000001).default(2),
      tokens: whole(1, 1_000_000_000).default(2_000_000),
    }),
    shell: section({ network: flag.default(false), folders: list(programsFolder(folder)) }),
    sendTo: list(destinationSchema(messengers)),
    reflection: flag.default(false),
    skills: list(existingFolder(folder)).default(() => [resolve(folder, 'skills')].filter((path) => existsSync(path))),
    knowledge: list(sourceName(sources)),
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
