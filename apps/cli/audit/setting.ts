import type { AgentConfig, Config, ModelRef } from '../../../libs/config/config.js';
import { modelSchema } from '../../../libs/config/models-schema.js';
import { suggest } from '../../../libs/config/problems.js';
import { messageOf, OperatorError } from '../../../libs/core/errors.js';
import type { Examiners } from '../../../libs/improve/play.js';
import { chooseModels } from '../../../libs/models/choose.js';
import { openModel } from '../../../libs/models/open.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import { type FoundTools, readFoundTools } from '../../../libs/store/found-tools.js';
import { openStore } from '../../../libs/store/store.js';
import { type Boot, reachServer } from '../boot.js';

/** Who is audited, and by which models. Each model is written `provider/model`. */
export interface Cast {
  agent?: string;
  /** Without it, the agent's own model. */
  auditor?: string;
  /** Without it, the model of the agent's LLM judge. */
  grader?: string;
}

export function agentIn({ agents, file }: Config, name = 'default'): AgentConfig {
  const agent = Object.hasOwn(agents, name) ? agents[name] : undefined;
  if (!agent) throw new OperatorError(`${file} has no agent "${name}". ${suggest(name, Object.keys(agents))}`);
  return agent;
}

export async function openExaminers({ config, log }: Boot, cast: Cast): Promise<Examiners> {
  const { main, judge } = chooseModels(config, agentIn(config, cast.agent));
  function refFor(role: 'auditor' | 'grader', otherwise: ModelRef): ModelRef {
    if (cast[role] === undefined) return otherwise;
    const { data, error } = modelSchema(Object.keys(config.providers)).safeParse(cast[role]);
    if (!data) throw new OperatorError(`--${role}: ${error.issues[0]?.message}`);
    return data;
  }
  return {
    auditor: await openModel(refFor('auditor', main), config, { log }),
    grader: await openModel(refFor('grader', judge), config, { log }),
  };
}

/** The one look at the live database, which only reads. It neither starts that database nor migrates it. */
export async function storedToolLists(boot: Boot): Promise<FoundTools> {
  const { config, log } = boot;
  if (Object.keys(config.mcp).length === 0) return new Map();
  try {
    const { databaseUrl } = config.state;
    const url = databaseUrl === undefined ? await findCluster(config.state) : await reachServer(boot, databaseUrl);
    if (url === undefined) return new Map();
    const store = openStore(url, log);
    return await readFoundTools(store).finally(store.close);
  } catch (error) {
    log.warn(`The stored lists of MCP tools could not be read, so they are left out. ${messageOf(error)}`);
    return new Map();
  }
}
