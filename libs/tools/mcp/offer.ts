import { z } from 'zod';
import type { McpServerConfig } from '../../config/config.js';
import { messageOf } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { clip } from '../../core/text.js';
import { mapYielding } from '../../core/yielding.js';
import type { Tool } from '../tool.js';
import { type McpManifest, mcpManifest } from './manifests.js';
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

export type McpTool = Tool & McpManifest;

export interface Offer {
  tools: McpTool[];
  /** One sentence for each tool that has a policy but cannot be used. */
  skipped: string[];
}

function toolOf(
  server: string,
  config: McpServerConfig,
  { name, description, inputSchema, execution }: z.infer<typeof listedTool>,
  call: Call,
): McpTool | undefined {
  const manifest = mcpManifest(server, config, name);
  if (!manifest) return undefined;
  if (execution?.taskSupport === 'required') throw new Error('it runs only as an MCP task, which is not supported');
  const { shown, check } = compileSchema(inputSchema ?? {});
  const isRead = manifest.effect === 'read';
  return {
    ...manifest,
    description: clip(description || name, DESCRIPTION_CHARACTERS),
    schema: shown,
    repeatable: isRead,
    timeoutMs: config.timeoutMs,
    bind(args) {
      if (typeof args !== 'object' || args === null || Array.isArray(args)) return { problem: 'Send one JSON object.' };
      const problem = check(args);
      if (problem) return { problem };
      return {
        args,
        // What an effect touches is not known, so one server's effects share one lock.
        lock: () => (isRead ? undefined : { resource: `mcp:${server}`, places: config.concurrency }),
        run: async (_, signal) => readResult(await call(name, args, signal), signal),
      };
    },
  };
}

/** The listed tools that have a declared policy. One that cannot be used costs only itself. */
export async function offerTools(
  server: string,
  config: McpServerConfig,
  list: readonly unknown[],
  call: Call,
): Promise<Offer> {
  const tools = new Map<string, McpTool>();
  const skipped: string[] = [];
  await mapYielding(list, (entry) => {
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
  });
  return { tools: [...tools.values()], skipped };
}
