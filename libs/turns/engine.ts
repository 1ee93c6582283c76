import type { Config } from '../config/config.js';
import { requireVariables } from '../config/load.js';
import type { Mode } from '../core/authority.js';
import type { Log } from '../core/log.js';
import type { HookScope } from '../hooks/events.js';
import { lineupsOf } from '../models/choose.js';
import type { Model } from '../models/model.js';
import { openModel } from '../models/open.js';
import { QUICK_RETRY } from '../models/retry.js';
import type { Transcribe } from '../models/transcribe.js';
import { openTranscriber } from '../models/transcribe.js';
import { builtInTools } from '../tools/built-in.js';
import type { McpServers } from '../tools/mcp/servers.js';
import { connectServers } from '../tools/mcp/servers.js';
import type { Tool } from '../tools/tool.js';
import { type Critics, openCritics } from '../verify/critics.js';

/** Who writes an agent's answers, and who looks at them. */
export interface Staff {
  /** The main model, then its fallbacks. */
  models: [Model, ...Model[]];
  critics: Critics;
}

/** The models and tools. Only a process that runs turns has them, and so only it needs their keys. */
export interface Engine {
  /** By agent. */
  staff: ReadonlyMap<string, Staff>;
  /** When a call to each model or judge last succeeded in this process, by `performance.now`. */
  workedAt: Map<string, number>;
  transcribe?: Transcribe;
  builtIn(agent: string, mode: Mode): Tool[];
  mcp: McpServers;
  /** Set in an audit. It is given all of a turn's tools, and the turn's plan is made of those that it returns. */
  standIn?(tools: Tool[], scope: HookScope): Tool[];
}

async function openStaff(config: Config, log: Log): Promise<Engine['staff']> {
  const lineups = lineupsOf(config);
  const fallbacks = await Promise.all(
    config.models.fallbacks.map((ref) => openModel(ref, config, { ...QUICK_RETRY, log })),
  );
  const byAgent = new Map<string, Staff>();
  for (const lineup of lineups) {
    const main = await openModel(lineup.main, config, { ...QUICK_RETRY, effort: lineup.effort, log });
    const others = fallbacks.filter(({ name }) => name !== main.name);
    const staff: Staff = { models: [main, ...others], critics: await openCritics(lineup, config, log) };
    for (const agent of lineup.agents) byAgent.set(agent, staff);
  }
  return byAgent;
}

type Options = { terminal?: boolean } & Pick<Engine, 'standIn'>;

/** The part of an engine that a reload replaces. */
type Derived = Pick<Engine, 'staff' | 'transcribe' | 'builtIn'>;

/** A transcriber sends nothing until it is done, so a long recording would look like a provider that hangs. */
const UNSTREAMED_RETRY = { ...QUICK_RETRY, lastSilenceMs: undefined };

async function derive(config: Config, log: Log, { terminal, standIn }: Options): Promise<Derived> {
  requireVariables(config);
  const { transcribe } = config.models;
  return {
    staff: await openStaff(config, log),
    transcribe: transcribe && (await openTranscriber(transcribe, config, UNSTREAMED_RETRY)),
    builtIn: await builtInTools(config, log, { terminal, neverRun: standIn !== undefined }),
  };
}

export const openEngine = async (config: Config, log: Log, options: Options = {}): Promise<Engine> => ({
  ...(await derive(config, log, options)),
  workedAt: new Map(),
  mcp: await connectServers(options.standIn ? {} : config.mcp, log),
  standIn: options.standIn,
});

/** Builds the models and tools of another config. Gives the function that puts them in the engine. */
export async function prepareEngine(engine: Engine, next: Config, log: Log, options: Options): Promise<() => void> {
  const derived = await derive(next, log, options);
  // This comes last, since it starts programs, and nothing may fail after that.
  const switchServers = await engine.mcp.prepare(next.mcp);
  return () => {
    Object.assign(engine, derived);
    switchServers();
  };
}
