import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import type { Catalog } from './catalog.js';
import type { Config } from './config.js';
import { environmentSchema, readSettings } from './environment-schema.js';
import { messageFor } from './fields.js';
import { fileSchema } from './file-schema.js';
import { messengersSchema, readMessengerVariables } from './messengers-schema.js';
import { networkSchema, readNetworkVariables } from './network-schema.js';
import { configError, type Problem } from './problems.js';
import { builtInProviders } from './providers-schema.js';
import { fillReferences } from './references.js';
import { readTextFile } from './text-file.js';
import { type Variables, variablesOf } from './variables.js';
import { parseYaml } from './yaml-file.js';

const NO_REFERENCE = `Only \${NAME} can be filled in, with no default or prefix. Correct it.`;

export interface ConfigSources {
  cwd: string;
  env: NodeJS.ProcessEnv;
  catalog: Catalog;
}

export interface Reading {
  config: Config;
  /** `agate.yaml` as it is written, with no default and no variable filled in. */
  written: unknown;
}

export const loadConfig = async (sources: ConfigSources): Promise<Config> => (await readConfig(sources)).config;

/**
 * Reads `agate.yaml` (or AGATE_CONFIG) and `.env` from `cwd`. `env` wins over `.env`, and neither it nor
 * `process.env` is changed. Every mistake found is listed in one `OperatorError`.
 */
export async function readConfig({ cwd, env, catalog }: ConfigSources): Promise<Reading> {
  const problems: Problem[] = [];
  const envFile = resolve(cwd, '.env');
  const variables = variablesOf(env, envFile, await textIfPresent(envFile, problems));
  const file = findFile(cwd, variables, problems);
  const yaml = parseYaml(file, await textIfPresent(file, problems));
  const { document, unset, malformed } = fillReferences(yaml.value, variables);

  const schema = z.object({
    file: fileSchema(document, dirname(file), variables, catalog),
    environment: environmentSchema(cwd, dirname(file)),
    messengers: messengersSchema(catalog.messengers),
    network: networkSchema(cwd),
  });
  const input = {
    file: document,
    environment: readSettings(variables),
    messengers: readMessengerVariables(catalog.messengers, variables),
    network: readNetworkVariables(variables),
  };
  const { data, error } = await schema.safeParseAsync(input);
  const issues = (error?.issues ?? []).map((issue) => {
    const [source, ...path] = issue.path;
    const place = source === 'file' ? yaml.placeOf(path) : variables.placeOf(String(path[0]));
    return { ...place, message: messageFor(issue) };
  });
  const mistakes = [
    ...problems,
    ...variables.problems,
    ...variables.misspellings(Object.keys({ ...input.messengers, ...input.environment, ...input.network })),
    ...yaml.problems,
    ...malformed.map((path) => ({ ...yaml.placeOf(path), message: NO_REFERENCE })),
    ...issues,
  ];
  if (data === undefined || mistakes.length > 0) throw configError(mistakes, [...variables.secrets]);

  const { baseUrls, ...environment } = data.environment;
  const providers = { ...builtInProviders(baseUrls, variables), ...data.file.providers };
  const unsetElsewhere: Problem[] = [];
  for (const { path, name } of unset) {
    const [section, entry = '', key] = path;
    const server = section === 'mcp' && (key === 'env' || key === 'headers') ? data.file.mcp[entry] : undefined;
    const message = `The variable ${name} is not set. Set it in .env or the environment.`;
    (server?.unset ?? unsetElsewhere).push({ ...yaml.placeOf(path), message });
  }
  const config = {
    file,
    ...data.file,
    providers,
    ...environment,
    messengers: data.messengers,
    network: data.network,
    secrets: [...variables.secrets],
    unset: unsetElsewhere,
  };
  return { config, written: yaml.value };
}

/** The network's settings alone, for a folder that has no configuration yet. */
export async function loadNetwork(cwd: string, variables: Variables): Promise<Config['network']> {
  const { data, error } = await networkSchema(cwd).safeParseAsync(readNetworkVariables(variables));
  if (data) return data;
  const mistakes = error.issues.map(({ path, message }) => ({ ...variables.placeOf(String(path[0])), message }));
  throw configError(mistakes, [...variables.secrets]);
}

/** For whatever calls a model, a server or a site. It may need only one section of the file. */
export function requireVariables({ unset, secrets }: Config, section = ''): void {
  const needed = unset.filter(({ key = '' }) => key.startsWith(section));
  if (needed.length > 0) throw configError(needed, secrets);
}

function findFile(cwd: string, variables: Variables, problems: Problem[]): string {
  const chosen = variables.get('AGATE_CONFIG');
  const file = resolve(cwd, chosen ?? 'agate.yaml');
  if (existsSync(file)) return file;
  const lookalike = resolve(cwd, 'agate.yml');
  if (chosen !== undefined) {
    problems.push({ ...variables.placeOf('AGATE_CONFIG'), message: `There is no file at ${file}. Correct the path.` });
  } else if (existsSync(lookalike)) {
    problems.push({ file: lookalike, message: 'Agate reads agate.yaml. Rename this file, or set AGATE_CONFIG.' });
  }
  return file;
}

async function textIfPresent(file: string, problems: Problem[]): Promise<string> {
  const read = await readTextFile(file);
  if ('text' in read) return read.text;
  if (!read.absent) problems.push({ file, message: `This ${read.problem}` });
  return '';
}
