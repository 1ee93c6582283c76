import type { JsonObject } from '../core/json.js';
import type { AssistantPart, Message } from '../core/messages.js';

/** One model of one provider. */
export interface Model {
  /** `provider/model`, as the operator wrote it. */
  readonly name: string;
  readonly info: ModelInfo;
  /** The cost of a call in US dollars. Missing for a model with no known price. */
  readonly price?: (usage: Usage) => number;
  /**
   * Streams one reply to its end, retrying what is worth retrying a bounded number of times.
   * Rejects with a `ModelError`, with the signal's reason, or with what `eachTry` throws.
   */
  complete(request: ModelRequest, signal: AbortSignal, eachTry?: EachTry<ModelReply>): Promise<ModelReply>;
}

/** Wraps each try of a call. The meter does, since a provider bills a try that breaks off too. */
export type EachTry<Reply> = (run: (metering: Metering) => Promise<Reply>) => Promise<Reply>;

/** What a try and its meter tell each other. */
export interface Metering {
  /** The output that the budget pays for. */
  readonly maxOutputTokens?: number;
  /** How much of the reply has come. The try keeps this up to date from the reply's first event on. */
  arrived?: { usage?: Usage; textBytes: number };
}

export interface ModelInfo {
  contextTokens: number;
  maxOutputTokens: number;
  images: boolean;
}

export interface ToolSpec {
  name: string;
  description: string;
  schema: JsonObject;
}

export interface ModelRequest {
  system: string;
  /** A checked view: each call is followed by its result, no part is empty, and all reasoning in it is this model's. */
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** The tools stay in the request, so that the cached and signed prefix holds, but none may be called. */
  withholdTools?: boolean;
  /** Asks for JSON of this shape where the API can enforce it. The caller still checks the reply. */
  replySchema?: JsonObject;
  /** Requests that share a growing prefix share a key. Without one, nothing is written to the provider's cache. */
  cacheKey?: string;
  /** Lower than the model's own limit, when the budget pays for no more. */
  maxOutputTokens?: number;
}

export interface ModelReply {
  /** It holds tool calls exactly when `stop` is `tool_calls`, and then each of them is complete. */
  content: AssistantPart[];
  /** `paused`: send the reply back unchanged to go on. `length` and `context_full`: the text is cut short. */
  stop: 'end' | 'tool_calls' | 'paused' | 'length' | 'context_full' | 'refusal';
  /** The limit of output came in the midst of its tool calls, so they are left out. */
  lostCalls?: true;
  usage: Usage;
}

/** The three input counts do not overlap. */
export interface Usage {
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
  /** Missing when the model has no known price. It is then not free, only unpriced. */
  usd?: number;
}

export type ModelErrorKind =
  | 'auth'
  | 'billing'
  | 'rate_limit'
  | 'overloaded'
  | 'unreachable'
  | 'context_overflow'
  | 'invalid_request'
  | 'bad_reply';

/** Its message is for the log. It may quote the provider, so it never goes to a chat. */
export class ModelError extends Error {
  override readonly name = 'ModelError';

  constructor(
    readonly kind: ModelErrorKind,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

const PASSING: readonly ModelErrorKind[] = ['rate_limit', 'overloaded', 'unreachable', 'bad_reply'];

/** Whether the same call may succeed later. */
export const mayPass = ({ kind }: ModelError): boolean => PASSING.includes(kind);

/** Whether the provider found fault with the request itself, so that another form of it may succeed. */
export const isRefusedRequest = (error: unknown): error is ModelError =>
  error instanceof ModelError && error.kind === 'invalid_request';
