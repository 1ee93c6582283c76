import { resolve } from 'node:path';
import type { AgentConfig, Config, ModelRef } from '../../../libs/config/config.js';
import { modelSchema } from '../../../libs/config/models-schema.js';
import { suggest } from '../../../libs/config/problems.js';
import { messageOf, OperatorError } from '../../../libs/core/errors.js';
import type { Players } from '../../../libs/improve/estimate.js';
import type { Examiners } from '../../../libs/improve/play.js';
import type { Scene } from '../../../libs/improve/scene.js';
import { readScenes, SHIPPED_SCENES } from '../../../libs/improve/scene-files.js';
import { fitScene, toolboxOf } from '../../../libs/improve/toolbox.js';
import { chooseModels, verifyOf } from '../../../libs/models/choose.js';
import type { Model } from '../../../libs/models/model.js';
import { openModel } from '../../../libs/models/open.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import { type FoundTools, readFoundTools } from '../../../libs/store/found-tools.js';
import { openStore } from '../../../libs/store/store.js';
import { TOOL_MANIFESTS } from '../../worker/manifests.js';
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

/** Opens the model that the option `--role` names, or else the usual one. */
export function openRole(
  { config, log }: Boot,
  role: string,
  typed: string | undefined,
  usual: ModelRef,
): Promise<Model> {
  if (typed === undefined) return openModel(usual, config, { log });
  const { data, error } = modelSchema(Object.keys(config.providers)).safeParse(typed);
  if (!data) throw new OperatorError(`--${role}: ${error.issues[0]?.message}`);
  return openModel(data, config, { log });
}

export async function openExaminers(boot: Boot, { agent, auditor, grader }: Cast): Promise<Examiners> {
  const { main, judge } = chooseModels(boot.config, agentIn(boot.config, agent));
  return {
    auditor: await openRole(boot, 'auditor', auditor, main),
    grader: await openRole(boot, 'grader', grader, judge),
  };
}

/** The agent's own models, for their names and prices. */
export async function modelsOf(config: Config, agent: AgentConfig): Promise<Pick<Players, 'main' | 'judge'>> {
  const { main, judge } = chooseModels(config, agent);
  const isJev = verifyOf(config, agent).engine === 'jev';
  return { main: await openModel(main, config), judge: isJev ? { name: 'jev' } : await openModel(judge, config) };
}

export interface SceneOptions {
  scenes?: string[];
  shipped: boolean;
}

export function scenesOf({ cwd }: Boot, { scenes = [], shipped }: SceneOptions): Promise<Scene[]> {
  if (!shipped && scenes.length === 0) throw new OperatorError('--no-shipped leaves no scene. Add --scenes.');
  return readScenes([...(shipped ? [SHIPPED_SCENES] : []), ...scenes.map((path) => resolve(cwd, path))]);
}

/** The scenes for which the agent has the tools. */
export function thatApply(scenes: readonly Scene[], config: Config, agent: AgentConfig, found: FoundTools): Scene[] {
  const sources = { config, manifests: TOOL_MANIFESTS, found };
  return scenes.filter((scene) => 'scene' in fitScene(scene, toolboxOf(sources, agent, scene)));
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
