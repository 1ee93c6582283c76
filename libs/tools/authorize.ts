import { DATA_CLASSES, EFFECTS } from '../core/authority.js';
import type { Json } from '../core/json.js';
import { clip } from '../core/text.js';
import type { ToolUse } from '../hooks/events.js';
import type { Decider } from '../hooks/hooks.js';
import type { HookBlock } from '../store/records.js';
import type { ToolPlan } from './plan.js';
import type { Ruling } from './policy.js';
import type { BoundCall, Tool } from './tool.js';

export interface Proposal {
  operationId: string;
  name: string;
  input: Json;
}

export interface Authorized {
  tool: Tool;
  call: BoundCall;
  /** A person has to allow it first. */
  ask: boolean;
  rule: string;
}

export interface Refusal {
  status: 'denied' | 'invalid';
  rule: string;
  /** For the model: what to do instead. */
  advice: string;
  block?: HookBlock;
}

/** The rule behind the denial of a name that no tool has. */
export const NO_SUCH_TOOL = 'not in the plan';

const INSTEAD = 'Use another of your tools, or tell the person what you cannot do.';
const denied = (rule: string, why: string): Refusal => ({ status: 'denied', rule, advice: `${why} ${INSTEAD}` });

export const useOf = (operationId: string, { name, effect, dataClass }: Tool, args: ToolUse['args']): ToolUse => ({
  operationId,
  tool: name,
  args,
  effect,
  dataClass,
});

/** Scope, policy and schema. */
function check(plan: ToolPlan, { name, input }: Proposal): Authorized | Refusal {
  const entry = plan.entries.get(name);
  if (!entry) return denied(NO_SUCH_TOOL, `There is no tool named ${JSON.stringify(clip(name, 100))}.`);
  const { tool, ruling } = entry;
  if (ruling.verdict === 'deny') return denied(ruling.rule, `You are not allowed to use ${name}.`);
  const call = tool.bind(input);
  if ('problem' in call) {
    const advice = `The arguments do not fit the schema of ${name}. Correct them and call it again.`;
    return { status: 'invalid', rule: 'schema', advice: `${advice}\n${clip(call.problem, 2000)}` };
  }
  return { tool, call, ask: ruling.verdict === 'ask', rule: ruling.rule };
}

/** Applies a ruling that has become stricter since the plan was made. */
export function tightened(ruled: Authorized, stricter: Ruling | undefined): Authorized | Refusal {
  if (stricter?.verdict === 'deny') return denied(stricter.rule, `You are not allowed to use ${ruled.tool.name} now.`);
  return stricter && !ruled.ask ? { ...ruled, ask: true, rule: stricter.rule } : ruled;
}

const lowers = (from: Tool, to: Tool): boolean =>
  EFFECTS.indexOf(to.effect) < EFFECTS.indexOf(from.effect) ||
  DATA_CLASSES.indexOf(to.dataClass) < DATA_CLASSES.indexOf(from.dataClass);

/**
 * Decides whether a proposal may run, and as which exact call. A rewritten call starts again at scope, so every hook
 * but its rewriters sees the final arguments. A hook rewrites once, and no rewrite takes away the need to ask.
 */
export async function authorize(
  plan: ToolPlan,
  hooks: readonly Decider<'PreToolUse'>[],
  proposal: Proposal,
): Promise<Authorized | Refusal> {
  const checked = check(plan, proposal);
  if ('advice' in checked) return checked;
  let authorized = checked;

  for (const hook of hooks) {
    const by = `PreToolUse in ${hook.source}`;
    const decision = await hook.decide(useOf(proposal.operationId, checked.tool, checked.call.args));
    switch (decision?.action) {
      case undefined:
      case 'continue':
        break;
      case 'failed':
        return denied(decision.reason, 'A check on this call failed, so it was not run.');
      case 'block': {
        const refusal = denied(`blocked by ${by}`, `This call was blocked. ${decision.reason ?? ''}`.trim());
        return { ...refusal, block: { what: 'call', source: hook.source, reason: decision.reason } };
      }
      case 'request_permission':
        if (plan.mode === 'HEADLESS') return denied(`${by} asks, and nobody can be asked`, 'This call needs approval.');
        authorized = { ...authorized, ask: true, rule: decision.reason ? `${by}: ${decision.reason}` : by };
        break;
      case 'rewrite': {
        const rewritten = { ...proposal, name: decision.tool ?? proposal.name, input: decision.args };
        const others = hooks.filter((other) => other !== hook);
        const next = await authorize(plan, others, rewritten);
        if ('advice' in next) return { ...next, rule: `${next.rule}, after a rewrite by ${by}` };
        if (lowers(checked.tool, next.tool)) {
          return denied(`a rewrite by ${by} lowered the effect or data class`, 'This call was blocked.');
        }
        const rule = authorized.ask && !next.ask ? authorized.rule : next.rule;
        return { ...next, ask: authorized.ask || next.ask, rule: `${rule}, rewritten by ${by}` };
      }
    }
  }
  return authorized;
}
