import type { ToolPolicy } from '../config/config.js';
import type { Mode } from '../core/authority.js';
import { derivedId } from '../core/ids.js';
import type { ToolSpec } from '../models/model.js';
import { catalogTools, needsCatalog, specOf } from './catalog.js';
import { type Ruling, ruleOn } from './policy.js';
import { serverInstructions } from './server-instructions.js';
import type { Tool } from './tool.js';

/** The tools that exist at one moment. `generation` goes up whenever the list changes. */
export interface Toolset {
  generation: number;
  tools: readonly Tool[];
}

/** An immutable snapshot of what one agent may do in one mode. */
export interface ToolPlan {
  generation: number;
  /** Of everything that the model is shown, and of the authority behind it. */
  hash: string;
  mode: Mode;
  /** What the model is shown, by name, so that the prompt prefix stays the same. Denied tools are not among them. */
  specs: readonly ToolSpec[];
  /** What the MCP servers of the offered tools say about using them, for the system prompt. */
  instructions: string;
  /** Denied tools too, so that a denial can name its rule. */
  entries: ReadonlyMap<string, { tool: Tool; ruling: Ruling }>;
}

const LOOKING_UP: Ruling = { verdict: 'allow', rule: 'looking up its own tools needs no rule' };

export function bindPlan({ generation, tools }: Toolset, policy: ToolPolicy, mode: Mode): ToolPlan {
  const ruled = tools
    .map((tool) => ({ tool, ruling: ruleOn(tool, policy, mode) }))
    .sort((a, b) => (a.tool.name < b.tool.name ? -1 : 1));
  const offered = ruled.filter(({ ruling }) => ruling.verdict !== 'deny');
  const usable = offered.map(({ tool }) => tool);
  const remote = usable.filter(({ server }) => server);
  const catalog = needsCatalog(remote) ? catalogTools(remote) : undefined;
  const specs = (catalog ? [...usable.filter(({ server }) => !server), ...catalog] : usable).map(specOf);
  const instructions = serverInstructions(remote);
  const authority = offered.map(({ tool, ruling }) => [tool.name, tool.effect, tool.dataClass, ruling.verdict]);
  const entries = [...ruled, ...(catalog ?? []).map((tool) => ({ tool, ruling: LOOKING_UP }))];
  return {
    generation,
    hash: derivedId(JSON.stringify([specs, instructions, authority])),
    mode,
    specs,
    instructions,
    entries: new Map(entries.map((entry) => [entry.tool.name, entry])),
  };
}
