import type { Json } from './json.js';

export interface TextPart {
  type: 'text';
  text: string;
}

export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const;

export interface ImagePart {
  type: 'image';
  mediaType: (typeof IMAGE_TYPES)[number];
  base64: string;
}

export type ContentPart = TextPart | ImagePart;

export interface ToolCall {
  type: 'tool_call';
  /** Unique within its message. It pairs the call with its result, and grants nothing. */
  id: string;
  name: string;
  /** What the model wrote: an object when it parsed as one, or else the raw text. */
  input: Json;
}

/** What a provider wants back unchanged, such as signed reasoning. Only the adapter that made it reads `data`. */
export interface ReasoningPart {
  type: 'reasoning';
  data: Json;
}

export type AssistantPart = TextPart | ToolCall | ReasoningPart;

export interface UserMessage {
  role: 'user';
  content: ContentPart[];
  /** Set when Agate wrote the message, as with a judge's reflection or the note that an answer was not delivered. */
  fromAgate?: true;
}

export interface AssistantMessage {
  role: 'assistant';
  content: AssistantPart[];
  /** A hash of the model and prompt prefix behind this message. Its reasoning is valid under no other. */
  prefix?: string;
}

export interface ToolMessage {
  role: 'tool';
  callId: string;
  content: ContentPart[];
  isError: boolean;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

export const textPart = (text: string): TextPart => ({ type: 'text', text });

export const textOf = (parts: readonly (ContentPart | AssistantPart)[]): string =>
  parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');

export const toolCallsOf = (parts: readonly AssistantPart[]): ToolCall[] =>
  parts.filter((part) => part.type === 'tool_call');

/** Keeps a text from opening or closing one of the tags in which Agate says who is speaking. */
export const defuse = (text: string): string => text.replace(/<(?=\/?(?:agate|mcp_server|message|quote)\b)/gi, '&lt;');

export const agateNote = (text: string): UserMessage => ({
  role: 'user',
  fromAgate: true,
  content: [textPart(`<agate>${defuse(text)}</agate>`)],
});
