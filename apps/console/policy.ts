import type { AgentConfig, Config } from '../../libs/config/config.js';
import { BUILT_IN_TOOLS } from '../../libs/config/tool-patterns.js';
import type { Mode } from '../../libs/core/authority.js';
import { matchesPattern } from '../../libs/core/text.js';
import { type Ruling, ruleOn } from '../../libs/tools/policy.js';

// A gateway has no tools, so all of this follows from the config alone. A test compares it with what a model is offered.

const OWN_READS = [
  'read_file',
  'list_files',
  'search_files',
  'read_skill',
  'read_result',
  'search_memory',
  'search_history',
];

const SCHEDULING = ['create_schedule', 'list_schedules', 'cancel_schedule'];

export const BUILT_IN = [...BUILT_IN_TOOLS, 'read_result'];

function whyMissing(
  { web, mcp, computer }: Config,
  { sendTo, skills }: AgentConfig,
  name: string,
  mode: Mode,
): string | undefined {
  if (name === 'web_search' && !web.search) return 'web.search is not set';
  if (name === 'send_message' && sendTo.length === 0) return 'sendTo lists no chat';
  if (name === 'read_skill' && skills.length === 0) return 'the agent has no skills';
  if (name === 'computer' && !computer) return 'computer is not set';
  if (name === 'computer' && mode === 'DAEMON' && !computer?.inChats) return 'computer.inChats is not set';
  if (SCHEDULING.includes(name) && mode !== 'DAEMON') return 'it exists only in a chat';
  if (BUILT_IN.includes(name)) return undefined;

  const [prefix, server] = Object.entries(mcp).find(([each]) => name.startsWith(`${each}__`)) ?? [];
  if (!server) return 'no tool or MCP server has this name';
  const own = Object.entries(server.tools).find(([pattern]) => matchesPattern(`${prefix}__${pattern}`, name))?.[1];
  return (own?.effect ?? server.effect) ? undefined : 'its server declares no effect for it';
}

/** `name` may be a pattern of an MCP server's tools. It then stands for those that no narrower rule names. */
export function effectiveRuling(config: Config, agent: AgentConfig, name: string, mode: Mode): Ruling {
  const missing = whyMissing(config, agent, name, mode);
  if (missing) return { verdict: 'deny', rule: missing };
  const readsOwnData =
    name === 'list_schedules'
      ? ruleOn({ name: 'create_schedule' }, agent.tools, mode).verdict !== 'deny'
      : OWN_READS.includes(name);
  return ruleOn({ name, readsOwnData }, agent.tools, mode);
}

/** Each name or pattern under which an MCP server's tools could be treated differently. */
export function mcpPatterns({ mcp }: Config, { tools: { deny, ask, allow } }: AgentConfig): string[] {
  return Object.entries(mcp).flatMap(([server, { tools }]) => {
    const ruled = [...deny, ...ask, ...allow].filter((pattern) => pattern.startsWith(`${server}__`));
    return [...new Set([...ruled, ...[...Object.keys(tools), '*'].map((pattern) => `${server}__${pattern}`)])];
  });
}
