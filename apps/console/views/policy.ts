import type { AgentConfig, Config } from '../../../libs/config/config.js';
import type { Mode } from '../../../libs/core/authority.js';
import { matchesPattern } from '../../../libs/core/text.js';
import type { FoundTools } from '../../../libs/store/found-tools.js';
import { mcpManifest, toolsOfServer } from '../../../libs/tools/mcp/manifests.js';
import type { OptionalManifest } from '../../../libs/tools/optional.js';
import { type Ruling, ruleOn } from '../../../libs/tools/policy.js';
import { TOOL_MANIFESTS } from '../../worker/manifests.js';

// A gateway has no tools, so all of this follows from the manifests, the config and the names that workers have stored.
// A test holds it to `bindPlan`.

/** Agate's own tools, and then those that workers have found on the config's MCP servers. */
export const knownTools = ({ mcp }: Config, found: FoundTools): OptionalManifest[] => [
  ...TOOL_MANIFESTS,
  ...Object.entries(mcp).flatMap(([server, declared]) =>
    (found.get(server) ?? []).flatMap((tool) => mcpManifest(server, declared, tool) ?? []),
  ),
];

/** The tools that a policy's pattern would name, by their full names or their aliases. */
export const toolsNamedBy = (pattern: string, tools: OptionalManifest[]): OptionalManifest[] =>
  tools.filter(({ name, fullName = name }) => matchesPattern(pattern, name) || matchesPattern(pattern, fullName));

/** The manifest that an MCP tool would have if its server offered it. A pattern is not a tool, and has none. */
export function supposedTools({ mcp }: Config, fullName: string): OptionalManifest[] {
  if (fullName.includes('*')) return [];
  return Object.entries(mcp).flatMap(([server, declared]) =>
    toolsOfServer(server, [{ fullName }]).flatMap((tool) => mcpManifest(server, declared, tool) ?? []),
  );
}

export function effectiveRuling(config: Config, agent: AgentConfig, tool: OptionalManifest, mode: Mode): Ruling {
  const missing = tool.whyMissing?.(config, agent, mode);
  return missing ? { verdict: 'deny', rule: missing } : ruleOn(tool, agent.tools, mode);
}
