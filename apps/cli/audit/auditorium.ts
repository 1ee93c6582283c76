import pLimit from 'p-limit';
import type { Config } from '../../../libs/config/config.js';
import { redactor } from '../../../libs/core/secrets.js';
import { loadHooks } from '../../../libs/hooks/load.js';
import type { Auditorium } from '../../../libs/improve/auditorium.js';
import { playScenes } from '../../../libs/improve/play.js';
import { madeUpCitations, standInsOf, type Worlds } from '../../../libs/improve/stand-ins.js';
import { chooseModels } from '../../../libs/models/choose.js';
import type { FoundTools } from '../../../libs/store/found-tools.js';
import { openEngine } from '../../../libs/turns/engine.js';
import { TOOL_MANIFESTS } from '../../worker/manifests.js';
import { type Boot, withOwnCleanUps } from '../boot.js';
import { isolated, startStage, startThrowAwayDatabase } from '../crucible/stage.js';
import { makeScratchFolder } from './scratch.js';
import { type Cast, openExaminers, storedToolLists } from './setting.js';

/** A scene is not worth a long wait for a provider. It is played again when the run is resumed. */
const MAX_RETRY_MS = 60_000;
/** A scene's people write as fast as the agent answers. */
const MESSAGES_PER_MINUTE = 1000;

export interface AuditoriumOptions extends Cast {
  /** Supplies the models, hooks and judge in place of the boot's config. The auditor and the grader stay the boot's. */
  config?: Config;
  /** The MCP servers' stored lists of tools, if they have been read already. */
  found?: FoundTools;
}

function groundOf(config: Config, dataDir: string): Config {
  const { models, limits } = config;
  return {
    ...isolated(config, dataDir),
    models: { ...models, main: chooseModels(config).main, retryForMs: Math.min(models.retryForMs, MAX_RETRY_MS) },
    limits: { ...limits, messagesPerMinute: MESSAGES_PER_MINUTE },
    mcp: {},
  };
}

/** Opens an auditorium, which lasts until the boot closes. Its plays run one after another. */
export async function openAuditorium(boot: Boot, options: AuditoriumOptions = {}): Promise<Auditorium> {
  const { agent: agentName = 'default', config: audited = boot.config } = options;
  const examiners = await openExaminers(boot, options);
  const tools = { config: audited, manifests: TOOL_MANIFESTS, found: options.found ?? (await storedToolLists(boot)) };
  const hooks = await loadHooks(audited.hooks);
  const redact = redactor([...boot.config.secrets, ...audited.secrets]);
  const ground = groundOf(audited, await makeScratchFolder(boot));
  const url = await startThrowAwayDatabase(boot, ground);

  const play: Auditorium['play'] = async (given, scenes, playOptions) => {
    const agent = { ...given, workspace: undefined };
    const config = { ...ground, agents: { default: agent, [agentName]: agent } };
    const own = withOwnCleanUps({ ...boot, config, redact });
    try {
      const worlds: Worlds = new Map();
      const engine = await openEngine(config, boot.log, { standIn: standInsOf(worlds) });
      const { runtime } = await startStage(own, {
        url,
        hooks,
        engine,
        features: (usual) => [madeUpCitations(worlds), ...usual],
      });
      return await playScenes({ ...examiners, runtime, agentName, agent, worlds, tools }, scenes, playOptions);
    } finally {
      await own.close();
    }
  };
  const oneAtATime = pLimit(1);
  return { play: (...given) => oneAtATime(play, ...given) };
}
