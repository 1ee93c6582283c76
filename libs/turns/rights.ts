// The config can be reloaded under a turn. The turn may do only what both the config of its start and today's allow.
import type { Grant } from '../agent/state.js';
import type { AgentConfig, Binding, Config } from '../config/config.js';
import { addressKey } from '../core/address.js';
import { modeOf } from '../core/trigger.js';
import type { Dispatcher } from '../tools/dispatch.js';
import { type Ruling, ruleOn } from '../tools/policy.js';
import { RUN_BASH } from '../tools/shell/manifests.js';
import type { Tool } from '../tools/tool.js';
import { WEB_FETCH } from '../tools/web/manifests.js';
import { conductOf } from './conduct.js';
import type { TurnContext } from './context.js';
import { agentFor } from './opening.js';

export const grantOf = ({ mcp }: Config, { tools, sendTo, knowledge }: AgentConfig): Grant => ({
  tools,
  sendTo: sendTo.map(addressKey),
  knowledge,
  servers: Object.keys(mcp),
});

/** An agent's settings, without what has been added to its rights since the grant. */
export const withinGrant = (agent: AgentConfig, { tools, sendTo, knowledge }: Grant): AgentConfig => ({
  ...agent,
  tools,
  sendTo: agent.sendTo.filter((address) => sendTo.includes(addressKey(address))),
  knowledge: agent.knowledge.filter((name) => knowledge.includes(name)),
});

const VERDICTS: readonly Ruling['verdict'][] = ['allow', 'ask', 'deny'];
const DELIVERIES: readonly Binding['delivery'][] = ['auto', 'approve', 'shadow'];

const denied = (rule: string): Ruling => ({ verdict: 'deny', rule });
const hasLost = (before: readonly string[], now: readonly string[]): boolean =>
  before.some((each) => !now.includes(each));

/** A built-in tool is made for one config, and goes on reaching what that config let it reach. */
function reachesTooFar({ claim, engine, turn, agent, builtIn }: TurnContext, now: AgentConfig, tool: Tool): boolean {
  if (!builtIn.tools.includes(tool)) return false;
  const current = engine.builtIn(turn.opening.agent, modeOf(turn.opening.trigger));
  if (!current.some(({ name }) => name === tool.name) || now.workspace !== agent.workspace) return true;
  if (tool.name === WEB_FETCH.name) return hasLost(builtIn.internalHosts, claim.config.web.internalHosts);
  if (tool.name !== RUN_BASH.name) return false;
  return (agent.shell.network && !now.shell.network) || hasLost(agent.shell.folders, now.shell.folders);
}

/** Today's ruling on a tool of the turn's plan, if it is stricter than the plan's. */
export function stricterRuling(context: TurnContext, tool: Tool): Ruling | undefined {
  const { config } = context.claim;
  const { opening } = context.turn;
  const now = agentFor(config, opening) === opening.agent ? config.agents[opening.agent] : undefined;
  if (!now) return denied('its asker no longer has this agent');
  if (context.engine.mcp.isRetired(tool) || reachesTooFar(context, now, tool))
    return denied('its settings have changed since the plan was made');
  const mode = modeOf(opening.trigger);
  const [planned, today] = [ruleOn(tool, context.agent.tools, mode), ruleOn(tool, now.tools, mode)];
  return VERDICTS.indexOf(today.verdict) > VERDICTS.indexOf(planned.verdict) ? today : undefined;
}

/** The stricter of the way of delivery that the turn has and the one that its binding has today. */
export function deliveryOf({ claim, turn, conduct }: TurnContext): Binding['delivery'] {
  const today = conductOf(claim.config, turn.opening).delivery;
  return DELIVERIES.indexOf(today) > DELIVERIES.indexOf(conduct.delivery) ? today : conduct.delivery;
}

/** What the executor asks before each call. */
export const rightsOf = (context: TurnContext): Pick<Dispatcher, 'isShadow' | 'stricterRuling'> => ({
  isShadow: () => deliveryOf(context) === 'shadow',
  stricterRuling: (tool) => stricterRuling(context, tool),
});
