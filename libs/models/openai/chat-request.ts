import type { ChatCompletionTool } from 'openai/resources/chat/completions';
import { EFFORTS, type Effort } from '../../config/config.js';
import type { JsonObject } from '../../core/json.js';
import type { ModelRequest, ToolSpec } from '../model.js';
import { plainSchema } from '../plain-schema.js';
import type { Target } from '../wire.js';
import { messageParams } from './chat-messages.js';
import { replyFormat } from './content.js';
import type { Dialect } from './dialects.js';

/** Gemini has refused an object with no properties, so a tool that takes no arguments has no parameters there. */
function plainParameters(schema: JsonObject): JsonObject | undefined {
  const plain = plainSchema(schema);
  return Object.keys(plain.properties ?? {}).length > 0 || plain.description ? plain : undefined;
}

const toolParam = ({ name, description, schema }: ToolSpec, { plainSchemas }: Dialect): ChatCompletionTool => ({
  type: 'function',
  function: { name, description, parameters: plainSchemas ? plainParameters(schema) : schema },
});

/** Of two levels that are equally near, the higher one is taken. */
function nearestEffort(wanted: Effort, known: readonly Effort[] = EFFORTS): Effort {
  const distance = (level: Effort): number => Math.abs(EFFORTS.indexOf(level) - EFFORTS.indexOf(wanted));
  return known.reduce((best, level) => (distance(level) <= distance(best) ? level : best));
}

/** The body of a request. It has parameters and fields that OpenAI's own types lack. */
export function chatRequest(request: ModelRequest, target: Target, dialect: Dialect): Record<string, unknown> {
  const { system, replySchema, cacheKey, withholdTools } = request;
  const { ref, effort } = target;
  const tools = withholdTools && dialect.noToolChoice ? [] : request.tools;
  const outputTokens = request.maxOutputTokens ?? target.maxOutputTokens;
  const params = {
    model: ref.id,
    [dialect.limitField]: Math.min(outputTokens, dialect.maxOutputTokens ?? outputTokens),
    stream: true,
    stream_options: { include_usage: true },
    tools: tools.length > 0 ? tools.map((tool) => toolParam(tool, dialect)) : undefined,
    messages: [...(system ? [{ role: 'system', content: system }] : []), ...messageParams(request.messages, dialect)],
    tool_choice: withholdTools && tools.length > 0 ? 'none' : undefined,
    response_format: replySchema && { type: 'json_schema', json_schema: replyFormat(replySchema) },
    prompt_cache_key: dialect.cacheKey ? cacheKey : undefined,
    cache_control: cacheKey && dialect.marksCache?.test(ref.id) ? { type: 'ephemeral' } : undefined,
    ...dialect.extras,
    ...(effort && dialect.effort(nearestEffort(effort, dialect.efforts))),
    ...(tools.length > 0 && dialect.toolsWithoutReasoning && { reasoning_effort: 'none' }),
  };
  return Object.fromEntries(Object.entries(params).filter(([name]) => !dialect.omits.includes(name)));
}
