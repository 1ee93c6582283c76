import { z } from 'zod';
import type { McpServerConfig } from '../../config/config.js';
import { messageOf } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { textPart } from '../../core/messages.js';
import { clip } from '../../core/text.js';
import { mapYielding } from '../../core/yielding.js';
import { failed, type Tool, type ToolContext, ToolFailure, type ToolResult } from '../tool.js';
import { answersTooEarly, type Elicitor, elicitorFor, splitAnswers } from './elicitation.js';
import { type McpManifest, mcpManifest } from './manifests.js';
import { readResult } from './result.js';
import { compileSchema } from './schema.js';

const DESCRIPTION_CHARACTERS = 8000;
const TOO_EARLY = 'The person has not seen that question yet, so the call was not run. Ask them in your reply.';

/** Its `annotations` are not read: a server's own hints grant nothing. */
const listedTool = z.object({
  name: z.string().min(1),
  description: z.string().nullish().catch(undefined),
  inputSchema: z.unknown().optional(),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});

export interface CallContext extends ToolContext {
  elicitor: Elicitor;
}

export type Call = (tool: string, args: JsonObject, signal: AbortSignal, context: CallContext) => Promise<unknown>;

export type McpTool = Tool & McpManifest;

export interface Offer {
  tools: McpTool[];
  /** One sentence for each tool that has a policy but cannot be used. */
  skipped: string[];
}

/** Puts the note of a declined question first, where the cut of a long result leaves it. */
async function withNote(reply: Promise<ToolResult>, elicitor: Elicitor, isRead: boolean): Promise<ToolResult> {
  const result = await reply.catch((error: unknown) => {
    if (elicitor.note() && error instanceof ToolFailure) return failed(error.message);
    if (elicitor.note() && isRead) return failed('The call then failed.');
    // An effect with an unknown outcome stays so, whatever the server asked.
    throw error;
  });
  const note = elicitor.note();
  return note ? { ...result, content: [textPart(note), ...result.content] } : result;
}

function toolOf(
  server: NonNullable<Tool['server']>,
  config: McpServerConfig,
  { name, description, inputSchema, execution }: z.infer<typeof listedTool>,
  call: Call,
): McpTool | undefined {
  const manifest = mcpManifest(server.name, config, name);
  if (!manifest) return undefined;
  if (execution?.taskSupport === 'required') throw new Error('it runs only as an MCP task, which is not supported');
  const { shown, check } = compileSchema(inputSchema ?? {});
  const isRead = manifest.effect === 'read';
  return {
    ...manifest,
    server,
    description: clip(description || name, DESCRIPTION_CHARACTERS),
    schema: shown,
    repeatable: isRead,
    timeoutMs: config.timeoutMs,
    bind(args) {
      if (typeof args !== 'object' || args === null || Array.isArray(args)) return { problem: 'Send one JSON object.' };
      const given = splitAnswers(args);
      if ('problem' in given) return given;
      const problem = check(given.args);
      if (problem) return { problem };
      return {
        args,
        // What an effect touches is not known, so one server's effects share one lock.
        lock: () => (isRead ? undefined : { resource: `mcp:${server.name}`, places: config.concurrency }),
        async run(context, signal) {
          if (answersTooEarly(given.answers, context.scope)) throw new ToolFailure(TOO_EARLY);
          const elicitor = elicitorFor(context, manifest.name, given.args, given.answers);
          const reply = call(name, given.args, signal, { ...context, elicitor });
          return withNote(
            reply.then((sent) => readResult(sent, signal)),
            elicitor,
            isRead,
          );
        },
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
  instructions?: string,
): Promise<Offer> {
  const tools = new Map<string, McpTool>();
  const skipped: string[] = [];
  await mapYielding(list, (entry) => {
    const { data: listed } = listedTool.safeParse(entry);
    try {
      if (!listed) throw new Error('it has no name');
      const tool = toolOf({ name: server, instructions }, config, listed, call);
      if (tool && tools.has(tool.name)) throw new Error('another tool has the same name');
      if (tool) tools.set(tool.name, tool);
    } catch (error) {
      const which = listed ? JSON.stringify(clip(listed.name, 128)) : 'a tool';
      skipped.push(`Skipped ${which}: ${clip(messageOf(error), 300)}.`);
    }
  });
  return { tools: [...tools.values()], skipped };
}
