import { z } from 'zod';
import type { StoredFile } from '../core/content.js';
import type { Folders } from '../core/folders.js';
import type { Json, JsonObject } from '../core/json.js';
import { memoized } from '../core/memo.js';
import { textPart } from '../core/messages.js';
import type { Redact } from '../core/secrets.js';
import type { ToolManifest } from '../core/tool-manifest.js';
import type { Observation } from '../core/verdict.js';
import type { HookScope } from '../hooks/events.js';
import type { ToolSpec } from '../models/model.js';
import type { ToolResult } from '../store/records.js';

export type { ToolResult } from '../store/records.js';

export interface Tool extends ToolManifest, ToolSpec {
  /** The MCP server that offers it, and what that server says about using its tools. */
  server?: { name: string; instructions?: string };
  timeoutMs: number;
  /** Running one operation again changes nothing more, so it needs no receipt. True of every read. */
  repeatable?: boolean;
  /** It may throw `ToolPending`, so a call that is made again may be under way already. */
  pends?: true;
  /** Checks the model's arguments. A `problem` tells it what to send instead. */
  bind(input: Json): BoundCall | { problem: string };
}

/** Of the calls that name the same resource, only `places` run at once, across workers too. The default is one. */
export interface Lock {
  resource: string;
  places?: number;
}

export interface BoundCall {
  /** Exactly what `run` will use. This is what a reviewer is shown. */
  args: JsonObject;
  lock(context: ToolContext): Lock | undefined;
  /**
   * Throws a `ToolFailure` when it knows what came of the call. After any other error, or none within a second of the
   * signal's abort, an effect counts as uncertain and a person has to settle it.
   */
  run(context: ToolContext, signal: AbortSignal): Promise<ToolResult>;
}

export interface ToolContext extends Folders {
  operationId: string;
  /** The turn in which the call was proposed. */
  scope: HookScope;
  /** A person has allowed this very call. */
  approved: boolean;
  /** Results are redacted anyway. This is for text that is cut first, or that leaves in another way. */
  redact: Redact;
  /** The calls in the history that this turn may see, with their results. */
  observations(): Observation[];
  /** Keeps bytes with the session. */
  saveFile(name: string, data: Uint8Array): Promise<StoredFile>;
}

/** A failure whose outcome is known. The model reads its message, so it says what to do instead. */
export class ToolFailure extends Error {
  override readonly name = 'ToolFailure';
}

/** Thrown by a repeatable tool whose result is not in yet. The turn frees its lane, and calls it again when woken. */
export class ToolPending extends Error {
  override readonly name = 'ToolPending';
}

export const said = (text: string): ToolResult => ({ content: [textPart(text)], isError: false });
export const failed = (text: string): ToolResult => ({ content: [textPart(text)], isError: true });

const DEFAULT_TIMEOUT_MS = 30_000;
const jsonObject = z.record(z.string(), z.json());

export interface ToolDefinition<Args> extends ToolManifest, Pick<Tool, 'description' | 'repeatable' | 'pends'> {
  timeoutMs?: number;
  input: z.ZodType<Args>;
  lock?(context: ToolContext): Lock;
  run(args: Args, context: ToolContext, signal: AbortSignal): Promise<ToolResult>;
}

/** Some tools are defined anew in every turn, so this is worked out once for each schema. */
const jsonSchemaOf = memoized((input: z.ZodType): JsonObject => {
  const { $schema: _, ...schema } = jsonObject.parse(
    JSON.parse(JSON.stringify(z.toJSONSchema(input, { io: 'input' }))),
  );
  return schema;
});

/** A built-in tool, whose one zod schema is both shown to the model and enforced. */
export function defineTool<Args>({ input, lock, run, ...declared }: ToolDefinition<Args>): Tool {
  return {
    timeoutMs: DEFAULT_TIMEOUT_MS,
    ...declared,
    schema: jsonSchemaOf(input),
    bind(given) {
      const { success, data, error } = input.safeParse(given);
      if (!success) return { problem: z.prettifyError(error) };
      return {
        args: jsonObject.parse(data),
        lock: (context) => lock?.(context),
        run: (context, signal) => run(data, context, signal),
      };
    },
  };
}
