import { newId } from '../core/ids.js';
import type { AssistantPart, Message } from '../core/messages.js';
import { parseArguments } from './arguments.js';
import type { ModelReply, ModelRequest, Usage } from './model.js';
import type { Draft } from './wire.js';

const CHARACTERS_PER_TOKEN = 4;

function contentOf({ parts, stop }: Draft, withholdTools: boolean): AssistantPart[] {
  if (stop === 'refusal') return [];
  const kept = parts.filter((part) => part.type !== 'text' || part.text.trim() !== '');
  const cutShort = stop === 'length' || stop === 'context_full';
  const mayCall = stop === 'end' && !withholdTools;
  // Reasoning is valid only beside all that followed it, so it goes when anything else does.
  if (cutShort || (!mayCall && kept.some((part) => part.type === 'tool_call'))) {
    return kept.filter((part) => part.type === 'text');
  }
  const ids = new Set<string>();
  return kept.map((part) => {
    if (part.type !== 'tool_call') return part;
    const id = part.id === '' || ids.has(part.id) ? `call_${newId()}` : part.id;
    ids.add(id);
    return { type: 'tool_call', id, name: part.name, input: parseArguments(part.arguments) };
  });
}

/** Some local servers report no usage. Counting their calls as nothing would leave the token limit without effect. */
function estimateUsage({ system, tools, messages }: ModelRequest, draft: Draft): Usage {
  const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / CHARACTERS_PER_TOKEN);
  const withoutImages = ({ content }: Message): object[] => content.filter((part) => part.type !== 'image');
  return {
    inputTokens: tokensIn([system, tools, messages.map(withoutImages)]),
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    outputTokens: tokensIn(draft.parts),
  };
}

/** Makes a provider's reply keep the promises of `ModelReply`. */
export function settleReply(draft: Draft, request: ModelRequest): ModelReply {
  const content = contentOf(draft, request.withholdTools ?? false);
  return {
    content,
    stop: content.some((part) => part.type === 'tool_call') ? 'tool_calls' : draft.stop,
    ...(draft.stop === 'length' && draft.parts.some((part) => part.type === 'tool_call') && { lostCalls: true }),
    usage: draft.usage ?? estimateUsage(request, draft),
  };
}
