import type { TimeLeft } from '../agent/guards.js';
import { timeLeft } from '../agent/guards.js';
import type { History } from '../agent/history.js';
import { historyFor } from '../agent/history.js';
import type { Opening, OpenTurn } from '../agent/state.js';
import type { AgentConfig } from '../config/config.js';
import { principalWithGroups } from '../config/groups.js';
import type { Folders } from '../core/folders.js';
import { isInherited } from '../core/tool-manifest.js';
import { modeOf, parentOf } from '../core/trigger.js';
import type { Observation } from '../core/verdict.js';
import type { HookScope } from '../hooks/events.js';
import type { Hooks } from '../hooks/hooks.js';
import { hooksFor } from '../hooks/hooks.js';
import type { Meter } from '../models/meter.js';
import type { Model } from '../models/model.js';
import { minus, plus } from '../spending/budget.js';
import { type Charge, meterFor } from '../spending/meter.js';
import type { Activity, ModelCallEvent, Spend } from '../store/records.js';
import type { LongResults } from '../tools/long-result.js';
import type { ToolPlan } from '../tools/plan.js';
import { bindPlan } from '../tools/plan.js';
import type { Tool } from '../tools/tool.js';
import { type Critics, llmCritics } from '../verify/critics.js';
import type { Case } from '../verify/judge.js';
import type { Claim } from './claim.js';
import { type Conduct, conductOf } from './conduct.js';
import { record, spentBy } from './draft.js';
import type { Engine, Staff } from './engine.js';
import { foldersFor } from './folders.js';
import { longResultsFor } from './results.js';

/** One turn, prepared for its principal, agent and mode: what it may use, and how much. */
export interface TurnContext {
  claim: Claim;
  engine: Engine;
  turn: OpenTurn;
  /** These three are as they were when the turn took up its work. `rights.ts` holds them against today's config. */
  agent: AgentConfig;
  staff: Staff;
  builtIn: { tools: Tool[]; internalHosts: string[] };
  conduct: Conduct;
  scope: HookScope;
  hooks: Hooks;
  limit: Spend;
  meter: Meter;
  results: LongResults;
  /** Adds the time that has passed to the turn's count, and says what is left. */
  time(): TimeLeft;
  plan(): ToolPlan;
  /** Says what the turn is doing now, for its progress note. */
  show(activity: Activity): void;
  /** The history as this turn may see it. */
  history(): History;
  /** The models that may be shown that history. */
  models(): Model[];
  /** Who may look at the turn's work. After personal data, that is only the model which has seen it. */
  critics(): Critics | undefined;
  /** What the turn's judge has to see that is not in its history. */
  evidence(): Promise<Observation[]>;
  cite(candidate: string): Promise<Citing | undefined>;
  beforeCall(tool: Tool): Promise<string | undefined>;
  folders(): Promise<Folders>;
}

export type Citing = Pick<Case, 'citations' | 'badMarks'>;

/** What the layers above add to a turn. */
export interface Extensions {
  tools(context: TurnContext): Tool[];
  evidence(context: TurnContext): Promise<Observation[]>;
  cite(context: TurnContext, candidate: string): Promise<Citing | undefined>;
  beforeCall(context: TurnContext, tool: Tool): Promise<string | undefined>;
}

/** A sub-agent's report is never judged, and a person at a terminal may skip the judge. */
export const isJudged = ({ trigger }: Opening): boolean =>
  trigger.kind !== 'delegation' && !(trigger.kind === 'terminal' && trigger.skipVerify);

export function hookScopeOf(sessionId: string, { id, agent, trigger, asker, principal }: Opening): HookScope {
  return { sessionId, turnId: id, agent, mode: modeOf(trigger), asker, principal };
}

function modelCallEvent({ call, cost, usage, ms, cutOff }: Charge): ModelCallEvent {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, usd } = usage;
  return {
    type: 'model_call',
    role: call.role,
    model: call.model,
    inputTokens: inputTokens + cacheReadTokens + cacheWriteTokens,
    cachedTokens: cacheReadTokens,
    outputTokens,
    usd: call.price || usd !== undefined ? cost.usd : undefined,
    ms,
    cutOff,
  };
}

export function prepareTurn(
  { claim, engine, turn, agent, staff }: Pick<TurnContext, 'claim' | 'engine' | 'turn' | 'agent' | 'staff'>,
  extensions: Extensions,
): TurnContext {
  const { config, store, draft, log, signal } = claim;
  const { opening, progress } = turn;
  const parent = parentOf(opening.trigger);
  // The asker's groups may have changed while the turn waited.
  const scope = {
    ...hookScopeOf(claim.sessionId, opening),
    principal: principalWithGroups(claim.config, opening.asker),
  };
  const { mode } = scope;
  const budgetMs = mode === 'IPC' || mode === 'REPL' ? Number.POSITIVE_INFINITY : agent.limits.seconds * 1000;
  const limit = parent?.budget ?? { usd: agent.limits.usd, tokens: agent.limits.tokens };

  let countedAt = performance.now();
  let plan: ToolPlan | undefined;
  let plannedToStaySilent = false;

  const context: TurnContext = {
    claim,
    engine,
    turn,
    agent,
    staff,
    builtIn: { tools: engine.builtIn(opening.agent, mode), internalHosts: config.web.internalHosts },
    conduct: conductOf(config, opening),
    scope,
    limit,
    hooks: hooksFor(claim.hooks, scope, { log, signal }),
    results: longResultsFor(claim, turn, staff.models[0].name),
    meter: meterFor({
      config,
      store,
      lease: claim,
      principal: opening.principal,
      agent: opening.agent,
      left: () => minus(limit, spentBy(turn)),
      judge: () => (isJudged(opening) ? context.critics() : undefined),
      begin(ifLost) {
        const underWay = { turnId: opening.id, event: modelCallEvent(ifLost) };
        claim.callsUnderWay.add(underWay);
        return (charge) => {
          claim.callsUnderWay.delete(underWay);
          if (!charge) return;
          progress.spent = plus(progress.spent, charge.cost);
          const planHash = charge.call.role === 'main' ? plan?.hash : undefined;
          record(draft, turn, { ...modelCallEvent(charge), planHash });
        };
      },
    }),
    time() {
      const passed = Math.floor(performance.now() - countedAt);
      countedAt += passed;
      progress.used.ms += passed;
      return timeLeft(budgetMs, config.verify.timeoutMs, progress.used.ms);
    },
    plan() {
      const { generation, tools: remote } = engine.mcp.current();
      const { mayStaySilent } = context.conduct;
      if (plan?.generation === generation && plannedToStaySilent === mayStaySilent) return plan;
      plannedToStaySilent = mayStaySilent;
      const known = remote.filter(
        ({ server }) => !server || !progress.grant || progress.grant.servers.includes(server.name),
      );
      const real = [...context.builtIn.tools, ...extensions.tools(context), ...known];
      const all = engine.standIn?.(real, scope) ?? real;
      const granted = new Set(parent?.tools);
      const tools = parent ? all.filter((tool) => isInherited(tool) && granted.has(tool.name)) : all;
      plan = bindPlan({ generation, tools }, agent.tools, mode);
      return plan;
    },
    show: (activity) => claim.show({ ...activity, steps: progress.steps }),
    history: () => historyFor(draft.state, turn),
    models() {
      const { personalTo } = progress;
      return personalTo === undefined
        ? staff.models
        : staff.models.filter(({ name }) => name === personalTo).slice(0, 1);
    },
    critics() {
      if (progress.personalTo === undefined) return staff.critics;
      const [model] = context.models();
      return model && llmCritics(model);
    },
    evidence: () => extensions.evidence(context),
    cite: (candidate) => extensions.cite(context, candidate),
    beforeCall: (tool) => extensions.beforeCall(context, tool),
    folders: () => foldersFor(claim, turn, agent),
  };
  return context;
}
