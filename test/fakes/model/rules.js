// What the real APIs answer with 400. Where they differ, the strictest one's rule holds for all.
import { sign } from './prefix.js';

const NAME = /^[\w-]{1,64}$/;
const REFUSED_PARAMETERS = ['temperature', 'top_p', 'top_k'];
const REFUSED_AT_ROOT = ['oneOf', 'anyOf', 'allOf', 'enum', 'not'];

function* parameterFaults({ body, tools, toolsWithheld }) {
  if (!body.stream) yield 'this server only streams';
  for (const key of REFUSED_PARAMETERS) if (key in body) yield `${key} is not supported`;
  if (toolsWithheld && tools.length === 0) yield 'tool_choice needs tools';
  for (const { name, schema } of tools) {
    if (!NAME.test(name)) yield `tool name ${name} is not valid`;
    if (schema.type !== 'object' || REFUSED_AT_ROOT.some((key) => key in schema)) {
      yield `the schema of ${name} must be a plain object at the top level`;
    }
  }
}

function* messageFaults({ messages }, prefixes) {
  if (messages.length === 0) yield 'at least one message is required';
  for (const [index, { role, text, images, toolCalls = [], reasoning }] of messages.entries()) {
    const isBlank = text.trim() === '' && (text !== '' || !(images || toolCalls.length > 0));
    if (isBlank && role !== 'tool') yield `message ${index} is blank`;
    if (!text.isWellFormed()) yield `message ${index} holds a lone surrogate`;
    if (reasoning && 'signature' in reasoning && reasoning.signature !== sign(prefixes[index], reasoning.text)) {
      yield `the reasoning in message ${index} was changed, or what came before it was`;
    }
  }
}

function* callFaults({ messages }) {
  const seen = new Set();
  const open = new Set();
  for (const { role, toolCallId, toolCalls = [] } of messages) {
    if (role === 'tool' && !open.delete(toolCallId)) yield `tool result ${toolCallId} answers no preceding call`;
    if (role !== 'tool' && open.size > 0) break;
    for (const { id, name, input } of toolCalls) {
      if (!NAME.test(id) || seen.has(id)) yield `tool call id ${id} is repeated or not valid`;
      if (!NAME.test(name) || input?.constructor !== Object) yield `tool call ${id} needs a valid name and an object`;
      seen.add(id);
      open.add(id);
    }
  }
  if (open.size > 0) yield `tool calls without a result immediately after: ${[...open].join(', ')}`;
}

/** Why a real API would refuse this request, or undefined. */
export const refusalOf = (request, prefixes) =>
  [...parameterFaults(request), ...messageFaults(request, prefixes), ...callFaults(request)][0];
