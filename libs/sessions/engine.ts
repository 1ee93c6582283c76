import type { Config } from '../config/config.js';
import type { Log } from '../core/log.js';
import { chooseModels } from '../models/choose.js';
import { type Meter, metered } from '../models/meter.js';
import type { Model } from '../models/model.js';
import { openModel } from '../models/open.js';
import { openTranscriber, type Transcribe } from '../models/transcribe.js';
import { builtInTools } from '../tools/built-in.js';
import { connectServers, type McpServers } from '../tools/mcp/servers.js';
import type { Tool } from '../tools/tool.js';
import type { Judge } from '../verify/judge.js';
import { llmJudge } from '../verify/llm-judge.js';
import { llmReflector, type Reflector } from '../verify/reflect.js';

/** Who looks at an agent's work. Each call of theirs passes the turn's meter. */
export interface Critics {
  judge(meter: Meter): Judge;
  reflector(meter: Meter): Reflector;
}

/** The models and tools. Only a process that runs turns has them, and so only it needs their keys. */
export interface Engine {
  /** The main model, then its fallbacks. */
  models: [Model, ...Model[]];
  critics: Critics;
  transcribe?: Transcribe;
  builtIn(agent: string): Tool[];
  mcp: McpServers;
}

export const llmCritics = (model: Model): Critics => ({
  judge: (meter) => llmJudge(metered(model, 'judge', meter)),
  reflector: (meter) => llmReflector(metered(model, 'reflection', meter)),
});

export async function openEngine(config: Config, log: Log, { terminal = false } = {}): Promise<Engine> {
  const { main, judge } = chooseModels(config);
  const { fallbacks, transcribe } = config.models;
  return {
    models: [await openModel(main, config), ...(await Promise.all(fallbacks.map((ref) => openModel(ref, config))))],
    critics: llmCritics(await openModel(judge, config)),
    transcribe: transcribe && (await openTranscriber(transcribe, config)),
    builtIn: await builtInTools(config, log, { terminal }),
    mcp: await connectServers(config.mcp, log),
  };
}
