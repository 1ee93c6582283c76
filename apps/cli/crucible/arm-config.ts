import { realpath } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import type { AgentConfig, Config, ModelRef } from '../../../libs/config/config.js';
import { refOf } from '../../../libs/config/models-schema.js';
import { parseYaml } from '../../../libs/config/yaml-file.js';
import { OperatorError } from '../../../libs/core/errors.js';
import type { Contract } from '../../../libs/crucible/contract.js';
import { readText } from '../../../libs/crucible/input.js';
import { jevRoute } from '../../../libs/models/jev/jev.js';
import { isolated } from './stage.js';

/** The baseline's config, with the contract's models, and cut off from the operator's database, queue and chats. */
export function groundOf(config: Config, { models }: Contract, dataDir: string): Config {
  const isJev = models.judge === 'jev';
  if (isJev && !jevRoute(config.verify.provider, config)) {
    throw new OperatorError('The judge jev has no key. Set TYPESAFE_API_KEY or OPENROUTER_API_KEY.');
  }
  const modelOf = (name?: string): ModelRef | undefined => (name === undefined ? undefined : refOf(name));
  return {
    ...isolated(config, dataDir),
    models: {
      retryForMs: config.models.retryForMs,
      main: modelOf(models.main),
      judge: isJev ? undefined : modelOf(models.judge),
      fallbacks: [],
    },
    verify: { ...config.verify, engine: isJev ? 'jev' : 'llm' },
  };
}

/** A loaded agent holds the text of its instructions, and no longer says where that came from. */
export async function instructionsFileOf(file: string, agent: string): Promise<string[]> {
  const agents = z.record(z.string(), z.object({ instructions: z.string().optional() }).optional());
  const named = z.object({ agents }).safeParse(parseYaml(file, await readText(file)).value).data?.agents[agent];
  return named?.instructions ? [resolve(dirname(file), named.instructions.trim())] : [];
}

/** All that an arm brings is its agent, and that may read nothing from outside its commit, such as the task pack. */
export async function agentOf({ file, agents }: Config, name: string, checkout: string): Promise<AgentConfig> {
  const agent = agents[name];
  if (!agent) throw new OperatorError(`assay.agent: the commit's config has no agent "${name}".`);
  const inside = join(await realpath(checkout), '/');
  for (const path of [...(await instructionsFileOf(file, name)), ...agent.skills]) {
    if (join(await realpath(path), '/').startsWith(inside)) continue;
    throw new OperatorError(`The agent "${name}" reads ${path}, which is not in the commit that is measured.`);
  }
  // The contract names the models, for both arms alike.
  return { ...agent, workspace: undefined, model: undefined, judge: undefined };
}
