import type { Asker } from '../core/address.js';
import type { DataClass, Effect, Mode } from '../core/authority.js';
import type { JsonObject } from '../core/json.js';
import type { Principal } from '../core/principal.js';
import type { Observation, Verdict } from '../core/verdict.js';

// The hook API. It is public: add optional fields, and change nothing else.

/** What every event carries. */
export interface HookScope {
  sessionId: string;
  turnId: string;
  agent: string;
  mode: Mode;
  asker: Asker;
  /** On whose behalf the turn acts. Agate always sets it. */
  principal?: Principal;
}

export interface ToolUse {
  /** The same whenever this call is looked at again, as after an approval or a restart. */
  operationId: string;
  tool: string;
  args: JsonObject;
  effect: Effect;
  dataClass: DataClass;
}

export interface Candidate {
  request: string;
  text: string;
  /** The names of the files that go with it. */
  files: string[];
  observations: Observation[];
  /** 1 for the first candidate of a turn. */
  attempt: number;
}

export interface DecidingEvents {
  /** `quoted`: it is read as context, and asks for nothing. Blocking it only leaves it out. */
  UserPromptSubmit: { text: string; quoted: boolean };
  PreToolUse: ToolUse;
  PostToolUse: ToolUse & { result: { text: string; isError: boolean } };
  PreVerify: Candidate;
  PostVerify: Candidate & { verdict: Verdict };
  Stop: Candidate;
}

export interface Decisions {
  UserPromptSubmit: { action: 'continue' } | { action: 'rewrite'; text: string } | { action: 'block'; reason?: string };
  PreToolUse:
    | { action: 'continue' }
    | { action: 'rewrite'; tool?: string; args: JsonObject }
    | { action: 'block'; reason?: string }
    | { action: 'request_permission'; reason?: string };
  PostToolUse:
    | { action: 'continue' }
    | { action: 'add_context'; text: string }
    | { action: 'withhold'; reason?: string };
  PreVerify: { action: 'continue' } | { action: 'strengthen'; requirements?: string[]; misses?: string[] };
  PostVerify: { action: 'accept' } | { action: 'revise'; reason: string } | { action: 'escalate'; reason?: string };
  Stop: { action: 'finalize' } | { action: 'continue'; reason: string };
}

export interface ObservedEvents {
  SessionStart: object;
  SessionEnd: object;
  PreCompact: { messages: number };
  PostCompact: { messages: number; summary: string };
  SubagentStart: { childSessionId: string; task: string };
  SubagentStop: { childSessionId: string; result: string; isError: boolean };
}

export type DecidingHook = keyof DecidingEvents;
export type ObservingHook = keyof ObservedEvents;

/** `signal` aborts at the hook's deadline, or when the turn is stopped. */
export type Hook<Event, Result> = (event: HookScope & Event, signal: AbortSignal) => Result | Promise<Result>;

/** A hook module's default export. A deciding hook that returns nothing has no opinion. */
export type HookModule = {
  [Name in DecidingHook]?: Hook<DecidingEvents[Name], Decisions[Name] | undefined>;
} & {
  [Name in ObservingHook]?: Hook<ObservedEvents[Name], unknown>;
};
