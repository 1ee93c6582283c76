import type { Effort, ModelRef, ProviderConfig } from '../config/config.js';
import type { ReasoningPart, TextPart } from '../core/messages.js';
import type { ModelReply, ModelRequest, Usage } from './model.js';

/** Which model an adapter talks to. */
export interface Target {
  ref: ModelRef;
  provider: ProviderConfig;
  maxOutputTokens: number;
  effort?: Effort;
}

/** All that differs between wire APIs. Retries, deadlines, repairs and prices are shared. */
export interface Wire {
  /** Resolves once the provider has accepted the request, which has been through `portableRequest`. */
  send(request: ModelRequest, signal: AbortSignal): Promise<Response>;
  newReader(): Reader;
}

/** Gathers one reply from the events of its stream. */
export interface Reader {
  take(event: unknown): void;
  /** The counts so far, where an API sends any before its last event. */
  usage?(): Usage | undefined;
  /** Missing when the stream stopped before its last event. */
  finish(): Draft | undefined;
}

/** A reply as the provider gave it. */
export interface Draft {
  parts: (TextPart | ReasoningPart | DraftCall)[];
  /** Providers mislabel replies that hold calls, so `end` covers both, and the parts decide. */
  stop: Exclude<ModelReply['stop'], 'tool_calls'>;
  usage?: Usage;
}

export interface DraftCall {
  type: 'tool_call';
  /** May be empty or repeated. */
  id: string;
  name: string;
  arguments: string;
}
