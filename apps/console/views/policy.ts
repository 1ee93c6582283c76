import type { AgentConfig, Config } from '../../../libs/config/config.js';
import type { Mode } from '../../../libs/core/authority.js';
import { mcpManifest } from '../../../libs/tools/mcp/manifests.js';
import type { OptionalManifest } from '../../../libs/tools/optional.js';
import { type Ruling, ruleOn } from '../../../libs/tools/policy.js';
import { TOOL_MANIFESTS } from '../../worker/manifests.js';

// A gateway has no tools, so all of this follows from the manifests and the config. A test compares it with what a
// model is offered.

const missing = (why: string): Ruling => ({ verdict: 'deny', rule: why });

function ruleOnOwnTool(config: Config, agent: AgentConfig, manifest: OptionalManifest, mode: Mode): Ruling {
  const isForChats = manifest.modes.every((each) => each === 'DAEMON');
  if (isForChats && mode !== 'DAEMON') return missing('it exists only in a chat');
  const why = manifest.whyMissing?.(config, agent, mode);
  return why ? missing(why) : ruleOn(manifest, agent.tools, mode);
}

function ruleOnMcpTool({ mcp }: Config, agent: AgentConfig, fullName: string, mode: Mode): Ruling {
  const found = Object.entries(mcp).find(([server]) => fullName.startsWith(`${server}__`));
  if (!found) return missing('no tool or MCP server has this name');
  const [server, declared] = found;
  const manifest = mcpManifest(server, declared, fullName.slice(`${server}__`.length));
  return manifest ? ruleOn(manifest, agent.tools, mode) : missing('its server declares no effect for it');
}

/** `name` may be a pattern of an MCP server's tools. It then stands for those that no narrower rule names. */
export function effectiveRuling(config: Config, agent: AgentConfig, name: string, mode: Mode): Ruling {
  const manifest = TOOL_MANIFESTS.find((each) => each.name === name);
  return manifest ? ruleOnOwnTool(config, agent, manifest, mode) : ruleOnMcpTool(config, agent, name, mode);
}

/** Each name or pattern under which an MCP server's tools could be treated differently. */
function mcpPatterns({ mcp }: Config, { tools: { deny, ask, allow } }: AgentConfig): string[] {
  return Object.entries(mcp).flatMap(([server, { tools }]) => {
    const ruled = [...deny, ...ask, ...allow].filter((pattern) => pattern.startsWith(`${server}__`));
    return [...new Set([...ruled, ...[...Object.keys(tools), '*'].map((pattern) => `${server}__${pattern}`)])];
  });
}

/** Agate's own tools, and then those of the MCP servers. */
export const toolNames = (config: Config, agent: AgentConfig): string[] => [
  ...TOOL_MANIFESTS.map(({ name }) => name),
  ...mcpPatterns(config, agent),
];
