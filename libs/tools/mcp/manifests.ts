import type { McpServerConfig, McpToolPolicy } from '../../config/config.js';
import { matchesPattern } from '../../core/text.js';
import { type ToolManifest, toolManifest } from '../../core/tool-manifest.js';
import { aliasOf } from './alias.js';

export interface McpManifest extends ToolManifest {
  /** `SERVER__TOOL` as the operator knows it. It differs from `name` where that had to be an alias. */
  fullName: string;
}

/** A wide pattern hides neither a tool's own entry, nor what it leaves unsaid itself. */
function policyOf(config: McpServerConfig, tool: string): McpToolPolicy {
  const matches = Object.entries(config.tools).filter(([pattern]) => matchesPattern(pattern, tool));
  const inOrder = [...matches.filter(([pattern]) => pattern === tool), ...matches].map(([, policy]) => policy);
  return {
    effect: inOrder.find(({ effect }) => effect)?.effect ?? config.effect,
    data: inOrder.find(({ data }) => data)?.data ?? config.data,
  };
}

/** What the operator's config says of one of a server's tools. A tool with no declared effect has no manifest. */
export function mcpManifest(server: string, config: McpServerConfig, tool: string): McpManifest | undefined {
  const { effect, data = 'public' } = policyOf(config, tool);
  const fullName = `${server}__${tool}`;
  const perPrincipal = config.auth?.perUser ?? false;
  const dataClass = perPrincipal ? 'personal' : data;
  return effect && { ...toolManifest({ name: aliasOf(fullName), effect, dataClass, perPrincipal }), fullName };
}

/** A server's own names for those of these tools that are its. */
export function toolsOfServer(server: string, tools: readonly Pick<ToolManifest, 'fullName'>[]): string[] {
  const prefix = `${server}__`;
  return tools.flatMap(({ fullName }) => (fullName?.startsWith(prefix) ? fullName.slice(prefix.length) : []));
}
