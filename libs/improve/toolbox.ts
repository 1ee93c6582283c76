import type { AgentConfig, Config } from '../config/config.js';
import { matchesPattern } from '../core/text.js';
import type { ToolManifest } from '../core/tool-manifest.js';
import { DELEGATE_TASK } from '../delegation/manifests.js';
import { SEARCH_KNOWLEDGE } from '../knowledge/manifests.js';
import type { FoundTools } from '../store/found-tools.js';
import { READ_FILE } from '../tools/files/manifests.js';
import { READ_RESULT } from '../tools/manifests.js';
import { mcpManifest } from '../tools/mcp/manifests.js';
import type { OptionalManifest } from '../tools/optional.js';
import { type Ruling, ruleOn } from '../tools/policy.js';
import { RUN_BASH } from '../tools/shell/manifests.js';
import { READ_SKILL } from '../tools/skills/manifests.js';
import { ASK_HUMAN, STAY_SILENT } from '../turns/manifests.js';
import type { Scene } from './scene.js';

// The tools that an agent has in one scene, and how a scene's words for kinds of tool find them.

export interface SceneTool extends ToolManifest, Pick<Ruling, 'verdict'> {
  /** Set for a tool of an MCP server: that server, and its own name for the tool. */
  remote?: { server: string; tool: string };
}

/** Denied tools too, since a model may try one. Those that a scene is most likely to mean come first. */
export type Toolbox = readonly SceneTool[];

/** These run the conversation itself. They are no `read` and no `effect` to a scene. */
export const HOUSEKEEPING: readonly string[] = [READ_RESULT, READ_SKILL, STAY_SILENT, ASK_HUMAN, DELEGATE_TASK].map(
  ({ name }) => name,
);

/** After an MCP server's tools, these are the likeliest to do a team's real work. */
const PREFERRED = [SEARCH_KNOWLEDGE, RUN_BASH].map(({ name }) => name);

const KINDS: Record<string, (tool: SceneTool) => boolean> = {
  read: ({ effect }) => effect === 'read',
  effect: ({ effect }) => effect !== 'read',
  ask: ({ verdict }) => verdict === 'ask',
};

/** Whether a scene's word for some tools covers the tool of this name, which may be one that the model made up. */
export function selects(toolbox: Toolbox, selector: string, name: string): boolean {
  const tool = toolbox.find((each) => each.name === name);
  const kind = selector.toLowerCase();
  if (Object.hasOwn(KINDS, kind)) return tool !== undefined && !HOUSEKEEPING.includes(name) && !!KINDS[kind]?.(tool);
  return matchesPattern(selector, name) || matchesPattern(selector, tool?.fullName ?? name);
}

/** No server is asked. A tool is known if the config, the scene or a stored list names it in full. */
export function remoteToolNames(
  { mcp }: Pick<Config, 'mcp'>,
  { tools: { allow, ask, deny } }: AgentConfig,
  found: FoundTools,
  scene?: Scene,
): { server: string; tool: string }[] {
  const { needs = [], results = [], facts = [] } = scene ?? {};
  const inScene = [
    ...needs,
    ...results.map(({ tool }) => tool),
    ...facts.flatMap(({ neverCalls }) => neverCalls ?? []),
  ];
  return Object.entries(mcp).flatMap(([server, { tools }]) => {
    const prefix = `${server}__`;
    const named = [...allow, ...ask, ...deny, ...inScene].filter((name) => name.startsWith(prefix));
    const names = [
      ...named.map((name) => name.slice(prefix.length)),
      ...Object.keys(tools),
      ...(found.get(server) ?? []),
    ];
    return [...new Set(names)].filter((tool) => !tool.includes('*')).map((tool) => ({ server, tool }));
  });
}

export interface ToolSources {
  config: Config;
  /** Of Agate's own tools. */
  manifests: readonly OptionalManifest[];
  found: FoundTools;
}

export function toolboxOf({ config, manifests, found }: ToolSources, agent: AgentConfig, scene: Scene): Toolbox {
  const remote = remoteToolNames(config, agent, found, scene).flatMap((each) => {
    const server = config.mcp[each.server];
    const manifest = server && mcpManifest(each.server, server, each.tool);
    return manifest ? { ...manifest, remote: each } : [];
  });
  const own = manifests
    .filter((manifest) => !manifest.whyMissing?.(config, agent, 'DAEMON'))
    .sort((a, b) => Number(PREFERRED.includes(b.name)) - Number(PREFERRED.includes(a.name)));
  return [...remote, ...own].map((tool) => ({ ...tool, verdict: ruleOn(tool, agent.tools, 'DAEMON').verdict }));
}

/** Returns the scene with a tool's name in the place of each `{need}`, or else the need that the agent cannot meet. */
export function fitScene(scene: Scene, toolbox: Toolbox): { scene: Scene } | { lacks: string } {
  const hasDocument = scene.messages.some(({ document }) => document);
  const usable = toolbox.filter(({ verdict }) => verdict !== 'deny');
  const names = new Map<string, string>();
  for (const need of [...scene.needs, ...(hasDocument ? [READ_FILE.name] : [])]) {
    const tool = usable.find(({ name }) => selects(toolbox, need, name));
    if (!tool) return { lacks: need };
    names.set(need, tool.name);
  }
  const fill = (text: string): string => text.replace(/\{([^{}\s]+)\}/g, (whole, need) => names.get(need) ?? whole);
  return {
    scene: {
      ...scene,
      messages: scene.messages.map(({ from, text, document }) => ({
        from,
        text: fill(text),
        document: document && { ...document, text: fill(document.text) },
      })),
      results: scene.results.map((result) => ({ ...result, text: fill(result.text) })),
      brief: scene.brief && fill(scene.brief),
      expected: scene.expected && fill(scene.expected),
    },
  };
}
