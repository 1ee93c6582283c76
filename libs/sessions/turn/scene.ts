import { mkdir } from 'node:fs/promises';
import { type TimeLeft, timeLeft } from '../../agent/guards.js';
import type { Turn } from '../../agent/state.js';
import type { AgentConfig } from '../../config/config.js';
import { privateWorkspace } from '../../config/folders.js';
import type { HookScope } from '../../hooks/events.js';
import { type Hooks, hooksFor } from '../../hooks/hooks.js';
import type { Meter } from '../../models/meter.js';
import type { Model } from '../../models/model.js';
import type { Spend } from '../../store/records.js';
import { readResult } from '../../tools/long-result.js';
import { bindPlan, type ToolPlan } from '../../tools/plan.js';
import type { Tool } from '../../tools/tool.js';
import type { Claim } from '../claim.js';
import { meterFor } from '../spending/meter.js';
import type { Engine } from './engine.js';

/** One turn, composed for its agent and mode: what it may use, and how much. */
export interface Scene {
  claim: Claim;
  engine: Engine;
  turn: Turn;
  agent: AgentConfig;
  scope: HookScope;
  hooks: Hooks;
  limit: Spend;
  meter: Meter;
  /** Adds the time that has passed to the turn's count, and says what is left. */
  time(): TimeLeft;
  plan(): ToolPlan;
  /** The models that may be shown the history as it is now. */
  models(): Model[];
  /** Makes the folder when it is first asked for. */
  workspace(): Promise<string>;
}

export function composeScene(
  { claim, engine, turn, agent }: Pick<Scene, 'claim' | 'engine' | 'turn' | 'agent'>,
  sessionTools: (scene: Scene) => Tool[],
): Scene {
  const { config, sessionId, log, signal } = claim;
  const { opening, progress } = turn;
  const { mode, parent } = opening.entry;
  const scope = { sessionId, turnId: opening.id, agent: opening.agent, mode, asker: opening.asker };
  const budgetMs = mode === 'IPC' || mode === 'REPL' ? Number.POSITIVE_INFINITY : agent.limits.seconds * 1000;
  const limit = parent?.budget ?? { usd: agent.limits.usd, tokens: agent.limits.tokens };
  const folder = parent?.workspace ?? agent.workspace ?? privateWorkspace(config.state, sessionId);

  let countedAt = performance.now();
  let plan: ToolPlan | undefined;

  const scene: Scene = {
    claim,
    engine,
    turn,
    agent,
    scope,
    limit,
    hooks: hooksFor(claim.hooks, scope, { log, signal }),
    meter: meterFor(claim, turn, limit, () => plan?.hash ?? ''),
    time() {
      const passed = Math.floor(performance.now() - countedAt);
      countedAt += passed;
      progress.used.ms += passed;
      return timeLeft(budgetMs, config.verify.timeoutMs, progress.used.ms);
    },
    plan() {
      const { generation, tools: remote } = engine.mcp.current();
      if (plan?.generation === generation) return plan;
      const all = [...engine.builtIn(opening.agent, mode), readResult, ...sessionTools(scene), ...remote];
      const tools = parent ? all.filter(({ name }) => parent.tools.includes(name)) : all;
      plan = bindPlan({ generation, tools }, agent.tools, mode);
      return plan;
    },
    models() {
      const { personalTo } = claim.draft.state;
      return personalTo === undefined
        ? engine.models
        : engine.models.filter(({ name }) => name === personalTo).slice(0, 1);
    },
    async workspace() {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      return folder;
    },
  };
  return scene;
}
