import type { DialectName, Effort } from '../../config/config.js';
import type { JsonObject } from '../../core/json.js';
import type { Target } from '../wire.js';

/** How a request must be written for one kind of server. Replies are read in the same way for all of them. */
export interface Dialect {
  limitField: 'max_tokens' | 'max_completion_tokens';
  /** The most output that the server has said it allows. */
  maxOutputTokens?: number;
  /** Parameters that the server refuses. */
  omits: readonly string[];
  /** Parameters of the server's own. */
  extras?: JsonObject;
  /** Whether a request names the conversation for the prompt cache. */
  cacheKey?: boolean;
  /** Matches the models whose prompts are cached only when marked. */
  marksCache?: RegExp;
  /** `returned`: it goes back as it came. `required`: each assistant message has `reasoning_content`, even if empty. */
  reasoning: 'returned' | 'required' | 'refused';
  /** The same for Gemini's signatures on tool calls. Where they are required, a call without one gets a placeholder. */
  signatures: 'returned' | 'required' | 'refused';
  /** The id of a tool call must be nine letters and digits. */
  shortCallIds?: boolean;
  /** A user message may not follow a tool's result. */
  strictRoles?: boolean;
  /** `tool_choice: 'none'` is refused or ignored, so tools are withheld by leaving them out. */
  noToolChoice?: boolean;
  /** Tool schemas may hold only the most common keywords. */
  plainSchemas?: boolean;
  /** Tools are taken only with reasoning turned off. */
  toolsWithoutReasoning?: boolean;
  /** The levels that the server knows, if not all. The nearest one is sent. */
  efforts?: readonly Effort[];
  effort(level: Effort): JsonObject;
}

/** What nearly every server accepts. */
const COMMON: Dialect = {
  limitField: 'max_tokens',
  omits: [],
  reasoning: 'returned',
  signatures: 'returned',
  effort: (level) => ({ reasoning_effort: level }),
};

/** For servers that turn reasoning off with a parameter other than the one for its level. */
const offWith =
  (off: JsonObject, on = COMMON.effort): Dialect['effort'] =>
  (level) =>
    level === 'none' ? off : on(level);

const THINKING_OFF = { thinking: { type: 'disabled' } };
const TEMPLATE_OFF = { chat_template_kwargs: { enable_thinking: false } };

interface Known extends Partial<Dialect> {
  /** Matches the host of its base URL, with the port. */
  host?: RegExp;
  /** Matches the names that operators give it under `providers`. */
  name: RegExp;
  /** Matches the ids of models that bring these rules with them, whoever serves them. */
  models?: RegExp;
}

const KNOWN: Record<DialectName, Known> = {
  openai: { host: /^api\.openai\.com$/, name: /^openai$/i, cacheKey: true },
  zai: {
    host: /^(api\.z\.ai|open\.bigmodel\.cn)$/,
    name: /^zai$/i,
    extras: { thinking: { type: 'enabled', clear_thinking: false }, tool_stream: true },
    noToolChoice: true,
    effort: offWith(THINKING_OFF, () => ({})),
  },
  openrouter: {
    host: /(^|\.)openrouter\.ai$/,
    name: /^openrouter$/i,
    cacheKey: true,
    marksCache: /^anthropic\//,
    efforts: ['none', 'minimal', 'low', 'medium', 'high', 'xhigh'],
    effort: (effort) => ({ reasoning: { effort } }),
  },
  gemini: {
    host: /(generativelanguage|aiplatform)\.googleapis\.com$/,
    name: /^(gemini|google)$/i,
    models: /(^|\/)gemini-/i,
    signatures: 'required',
    plainSchemas: true,
    efforts: ['minimal', 'low', 'medium', 'high'],
  },
  mistral: {
    host: /\.mistral\.ai$/,
    name: /^mistral$/i,
    models: /(^|\/)(mi[sx]|magis|minis|codes|devs|pix)tral/i,
    omits: ['stream_options'],
    shortCallIds: true,
    strictRoles: true,
    efforts: ['none', 'high'],
  },
  deepseek: {
    host: /^api\.deepseek\.com$/,
    name: /^deepseek$/i,
    models: /^deepseek-(chat|reasoner|v\d)/,
    omits: ['response_format'],
    reasoning: 'required',
    efforts: ['none', 'high', 'max'],
    effort: offWith(THINKING_OFF),
  },
  groq: {
    host: /^api\.groq\.com$/,
    name: /^groq$/i,
    limitField: 'max_completion_tokens',
    reasoning: 'refused',
    // Its models may call a tool in spite of `tool_choice: 'none'`, and Groq then fails the request.
    noToolChoice: true,
    efforts: ['low', 'medium', 'high'],
  },
  ollama: {
    host: /^ollama\.com$|:11434$/,
    name: /^ollama$/i,
    noToolChoice: true,
    efforts: ['none', 'low', 'medium', 'high'],
  },
  vllm: { name: /^vllm$/i, efforts: ['none', 'low', 'medium', 'high'], effort: offWith(TEMPLATE_OFF) },
  'llama.cpp': { name: /^llama[._-]?cpp$/i, effort: offWith(TEMPLATE_OFF) },
};

/** These hold for OpenAI's models behind any server. */
const OPENAI_REASONERS = /^(gpt-[5-9]|o\d)/;
const TOOLS_WITHOUT_REASONING = /^(gpt-5\.[46]|gpt-6-sol)(-|$)/;

/** Tells the dialect from the config, the provider's host, its name or the model's id, in that order. */
export function dialectOf({ ref, provider }: Pick<Target, 'ref' | 'provider'>): Dialect {
  const all = Object.values(KNOWN);
  const { host } = new URL(provider.baseUrl);
  const server =
    (provider.dialect && KNOWN[provider.dialect]) ??
    all.find((known) => known.host?.test(host)) ??
    all.find((known) => known.name.test(ref.provider));
  // A model's id says nothing of the parameters that its server refuses.
  const rules = server ?? { ...all.find((known) => known.models?.test(ref.id)), omits: [] };
  return {
    ...COMMON,
    ...(OPENAI_REASONERS.test(ref.id) && { limitField: 'max_completion_tokens' }),
    toolsWithoutReasoning: TOOLS_WITHOUT_REASONING.test(ref.id),
    ...rules,
  };
}
