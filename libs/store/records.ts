import type { Address, Asker } from '../core/address.js';
import type { Attachment, MessagePart, Quote, StoredFile } from '../core/content.js';
import type { Json, JsonObject } from '../core/json.js';
import type { ContentPart } from '../core/messages.js';
import type { StopReason, TerminationReason } from '../core/termination.js';
import type { Observation, Verdict } from '../core/verdict.js';

// The shapes of the JSON columns, but for the checkpoint's, which is in libs/agent/chain.ts. What a release has
// stored must open in every later one: add optional fields, and change nothing else without a migration.

/** `context` is read by the next turn and starts none. `handled` is kept only so that a repeat is known as one. */
export type InboxKind = 'message' | 'context' | 'stop' | 'new' | 'handled';

export interface InboxBody {
  asker: Asker;
  sentAt: string;
  text: string;
  quote?: Quote;
  /** What was said in the thread before the bot was called in. */
  earlier?: Quote[];
  uploads?: Upload[];
  /** What the gateway has yet to fetch. */
  toFetch?: { files: Attachment[]; history: boolean; album: boolean };
}

export interface Upload extends StoredFile {
  /** Found from the content, whatever the name says. */
  mediaType: string;
  voice?: boolean;
}

export type OutboxContent = MessagePart | { kind: 'file'; sessionId: string; file: StoredFile };

export interface NewPart {
  /** A part whose key is already there is dropped. */
  key: string;
  address: Address;
  content: OutboxContent;
  replaces?: string;
  turnId?: string;
}

export type Activity = { doing: 'thinking' } | { doing: 'tool'; tool: string } | { doing: 'checking' };

export interface ExactCall {
  operationId: string;
  tool: string;
  args: JsonObject;
}

export interface ToolResult {
  content: ContentPart[];
  isError: boolean;
  /** Files that go with the answer. */
  files?: StoredFile[];
}

export interface HeldAnswer {
  kind: 'answer';
  text: string;
  files: StoredFile[];
  verdict: Verdict;
  /** Set when it was a hook that held the answer. */
  escalation?: string;
  observations: Observation[];
}

export interface ToolRequest extends ExactCall {
  kind: 'tool';
  /** The rule or hook that asked. */
  reason: string;
}

export interface UncertainEffect extends ExactCall {
  kind: 'effect';
}

export type ReviewSubject = HeldAnswer | ToolRequest | UncertainEffect;

export interface ReviewItem {
  asker: Asker;
  request: string;
  subject: ReviewSubject;
  /** The session has seen personal data, so the card shows no content. */
  personal: boolean;
  /** Where its card was posted. */
  cardAt?: Address;
}

export type PersonAction =
  'approve' | 'reject' | 'revise' | 'edit' | 'rejudge' | 'allow' | 'deny' | 'happened' | 'did_not_happen';

export interface Decision {
  action: PersonAction | 'expire' | 'withdraw';
  /** Missing for `expire`. Its `id` reads `slack:U0789` or `cli:NAME`. */
  by?: { id: string; name: string };
  /** The instruction for `revise`, or the text for `edit`. */
  input?: string;
}

export type Outcome =
  | { kind: 'answered'; by: 'judge' | 'release' | 'edit' }
  | { kind: 'held'; reviewId: string }
  | { kind: 'rejected' }
  | { kind: 'stopped'; reason: StopReason };

export type ToolStatus = 'ok' | 'error' | 'denied' | 'invalid' | 'uncertain' | 'waiting';

export type TimelineEvent =
  | { type: 'turn_started'; asker: Asker; agent: string; request: string }
  | {
      type: 'model_call';
      role: 'main' | 'judge';
      model: string;
      planHash?: string;
      inputTokens: number;
      cachedTokens: number;
      outputTokens: number;
      usd?: number;
      ms: number;
    }
  | { type: 'tool_call'; operationId: string; tool: string; args: Json; status: ToolStatus; rule: string }
  | { type: 'candidate'; attempt: number; reason: TerminationReason; text: string; verdict: Verdict }
  | { type: 'decision'; reviewId: string; decision: Decision }
  | { type: 'outcome'; outcome: Outcome };

export interface TimelineEntry {
  turnId: string;
  at: Date;
  event: TimelineEvent;
}
