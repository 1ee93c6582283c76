import { z } from 'zod';
import type { McpServerConfig, McpToolPolicy } from '../../config/config.js';
import { messageOf } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { clip, matchesPattern } from '../../core/text.js';
import type { Tool } from '../tool.js';
import { aliasOf } from './alias.js';
import { readResult } from './result.js';
import { compileSchema } from './schema.js';

const DESCRIPTION_CHARACTERS = 8000;

/** Its `annotations` are not read: a server's own hints grant nothing. */
const listedTool = z.object({
  name: z.string().min(1),
  description: z.string().nullish().catch(undefined),
  inputSchema: z.unknown().optional(),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});

export type Call = (tool: string, args: JsonObject, signal: AbortSignal) => Promise<unknown>;

export interface McpTool extends Tool {
  /** `SERVER__TOOL` as the operator knows it. It differs from `name` where that had to be an alias. */
  fullName: string;
}

export interface Offer {
  tools: McpTool[];
  /** One sentence for each tool that has a policy but cannot be used. */
  skipped: string[];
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

function toolOf(
  server: string,
  config: McpServerConfig,
  { name, description, inputSchema, execution }: z.infer<typeof listedTool>,
  call: Call,
): McpTool | undefined {
  const { effect, data = 'public' } = policyOf(config, name);
  if (!effect) return undefined;
  if (execution?.taskSupport === 'required') throw new Error('it runs only as an MCP task, which is not supported');
  const { shown, check } = compileSchema(inputSchema ?? {});
  const fullName = `${server}__${name}`;
  return {
    name: aliasOf(fullName),
    fullName,
    description: clip(description || name, DESCRIPTION_CHARACTERS),
    schema: shown,
    effect,
    dataClass: data,
    repeatable: effect === 'read',
    timeoutMs: config.timeoutMs,
    bind(args) {
      if (typeof args !== 'object' || args === null || Array.isArray(args)) return { problem: 'Send one JSON object.' };
      const problem = check(args);
      if (problem) return { problem };
      return {
        args,
        // What an effect touches is not known, so one server's effects run one after another.
        resources: () => (effect === 'read' ? [] : [`mcp:${server}`]),
        run: async (_, signal) => readResult(await call(name, args, signal)),
      };
    },
  };
}

/** The listed tools that have a declared policy. One that cannot be used costs only itself. */
export function offerTools(server: string, config: McpServerConfig, list: readonly unknown[], call: Call): Offer {
  const tools = new Map<string, McpTool>();
  const skipped: string[] = [];
  for (const entry of list) {
    const { data: listed } = listedTool.safeParse(entry);
    try {
      if (!listed) throw new Error('it has no name');
      const tool = toolOf(server, config, listed, call);
      if (tool && tools.has(tool.name)) throw new Error('another tool has the same name');
      if (tool) tools.set(tool.name, tool);
    } catch (error) {
      const which = listed ? JSON.stringify(clip(listed.name, 128)) : 'a tool';
      skipped.push(`Skipped ${which}: ${clip(messageOf(error), 300)}.`);
    }
  }
  return { tools: [...tools.values()], skipped };
}
