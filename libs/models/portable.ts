import { derivedId } from '../core/ids.js';
import type { Json, JsonObject } from '../core/json.js';
import {
  type AssistantMessage,
  type AssistantPart,
  type ContentPart,
  type Message,
  type TextPart,
  textPart,
} from '../core/messages.js';
import { isObject } from './arguments.js';
import type { Traits } from './catalog.js';
import type { ModelRequest, ToolSpec } from './model.js';

/** What all three APIs take. */
const PORTABLE_ID = /^[\w-]{1,40}$/;
const MAX_NAME_LENGTH = 64;
const MAX_CACHE_KEY_LENGTH = 64;

const IMAGE_NOTE = textPart('[An image is left out here, because this model takes none.]');
const NOTHING = textPart('[empty]');

/** APIs refuse blank text and lone surrogates. */
const portableText = ({ text }: TextPart): TextPart[] => (text.trim() === '' ? [] : [textPart(text.toWellFormed())]);

function portableJson(json: Json): Json {
  if (typeof json === 'string') return json.toWellFormed();
  if (Array.isArray(json)) return json.map(portableJson);
  return isObject(json) ? portableObject(json) : json;
}

const portableObject = (object: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key.toWellFormed(), portableJson(value)]));

function portableContent(parts: ContentPart[], images: boolean): ContentPart[] {
  const content = parts.flatMap((part): ContentPart[] =>
    part.type === 'text' ? portableText(part) : [images ? part : IMAGE_NOTE],
  );
  return content.length > 0 ? content : [NOTHING];
}

/** Each message depends only on those before it, so a history that grows keeps its prefix. */
function portableMessages(messages: readonly Message[], images: boolean): Message[] {
  const usedIds = new Set<string>();
  const latestIds = new Map<string, string>();

  function assistantParts({ content }: AssistantMessage): AssistantPart[] {
    // Only this model's messages hold reasoning, and that may refer to the ids which the model chose.
    const isOwn = content.some((part) => part.type === 'reasoning');
    return content.flatMap((part): AssistantPart[] => {
      if (part.type === 'reasoning') return [part];
      if (part.type === 'text') return portableText(part);
      const fits = (isOwn || PORTABLE_ID.test(part.id)) && !usedIds.has(part.id);
      const id = fits ? part.id : `call_${derivedId(part.id, usedIds.size)}`;
      usedIds.add(id);
      latestIds.set(part.id, id);
      const name = part.name.slice(0, MAX_NAME_LENGTH).replace(/[^\w-]/g, '_') || 'unnamed';
      const input = portableObject(isObject(part.input) ? part.input : { invalid_arguments: part.input });
      return [{ type: 'tool_call', id, name, input }];
    });
  }

  return messages.flatMap((message): Message[] => {
    if (message.role === 'assistant') {
      const content = assistantParts(message);
      return content.length > 0 ? [{ role: 'assistant', content }] : [];
    }
    const content = portableContent(message.content, images);
    if (message.role === 'user') return [{ role: 'user', content }];
    return [{ ...message, callId: latestIds.get(message.callId) ?? message.callId, content }];
  });
}

/** `$schema` and `$comment` say nothing about the arguments, and some providers refuse them. */
const portableTool = ({ name, description, schema: { $schema: _, $comment: __, ...schema } }: ToolSpec): ToolSpec => ({
  name,
  description: description.toWellFormed(),
  schema: portableObject({ ...schema, type: 'object', properties: schema.properties ?? {} }),
});

/** The request in a form that this model takes, whichever API its history came from. */
export function portableRequest(request: ModelRequest, traits: Traits): ModelRequest {
  const { cacheKey } = request;
  return {
    system: request.system.trim() === '' ? '' : request.system.toWellFormed(),
    messages: portableMessages(request.messages, traits.images),
    tools: request.tools.map(portableTool),
    withholdTools: request.withholdTools && request.tools.length > 0,
    maxOutputTokens: request.maxOutputTokens,
    replySchema: traits.replySchema ? request.replySchema : undefined,
    cacheKey: cacheKey && cacheKey.length > MAX_CACHE_KEY_LENGTH ? derivedId(cacheKey) : cacheKey,
  };
}
