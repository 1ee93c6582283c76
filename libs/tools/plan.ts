import type { ToolPolicy } from '../config/config.js';
import type { Mode } from '../core/authority.js';
import { derivedId } from '../core/ids.js';
import type { ToolSpec } from '../models/model.js';
import { type Ruling, ruleOn } from './policy.js';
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
  /** Denied tools too, so that a denial can name its rule. */
  entries: ReadonlyMap<string, { tool: Tool; ruling: Ruling }>;
}

export function bindPlan({ generation, tools }: Toolset, policy: ToolPolicy, mode: Mode): ToolPlan {
  const entries = tools
    .map((tool) => ({ tool, ruling: ruleOn(tool, policy, mode) }))
    .sort((a, b) => (a.tool.name < b.tool.name ? -1 : 1));
  const offered = entries.filter(({ ruling }) => ruling.verdict !== 'deny');
  const specs = offered.map(({ tool: { name, description, schema } }) => ({ name, description, schema }));
  const authority = offered.map(({ tool, ruling }) => [tool.effect, tool.dataClass, ruling.verdict]);
  return {
    generation,
    hash: derivedId(JSON.stringify([specs, authority])),
    mode,
    specs,
    entries: new Map(entries.map((entry) => [entry.tool.name, entry])),
  };
}
