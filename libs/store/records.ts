import type { Address, Asker, Person } from '../core/address.js';
import type { Mode } from '../core/authority.js';
import type { Attachment, MessagePart, Quote, Replying, StoredFile } from '../core/content.js';
import type { Json, JsonObject } from '../core/json.js';
import type { ContentPart } from '../core/messages.js';
import type { Citation, Reference } from '../core/passage.js';
import type { DeliverableReason, StopReason } from '../core/termination.js';
import type { ToolStep } from '../core/tool-step.js';
import type { Trigger } from '../core/trigger.js';
import type { Observation, Remark, Verdict } from '../core/verdict.js';
import type { Viewer } from './schemas/viewer.js';

// The shapes of the JSON columns, but for the checkpoint's, which is in libs/agent/delta.ts. Each is read through its
// schema in schemas/. What a release has stored must open in every later one: add optional fields, and change nothing
// else without a migration.

/** `context` is read by the next turn and starts none. `handled` is kept only so that a repeat is known as one. */
export type InboxKind = 'message' | 'context' | 'stop' | 'new' | 'handled';

export interface InboxBody {
  asker: Asker;
  sentAt: string;
  text: string;
  trigger: Trigger;
  /** For a /stop or /new: the principals whose work it ends. Without this it ends everyone's. */
  ends?: string[];
  /** For a stop that stands for a deletion: the `seq` of the deleted message, whose turn alone it ends. */
  deletes?: number;
  /** For an edit that addresses the bot: the `seq` of the unasked message, whose own turn may yet answer it. */
  edits?: number;
  /** For a /stop: its sender has been told already that the work is stopped. */
  told?: true;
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

/** Stands for a message with a sign-in link. The gateway makes the link as it sends, so that none is ever stored. */
export interface SignInOffer {
  kind: 'sign_in';
  /** The console's address. */
  url: string;
  viewer: Viewer;
}

export type OutboxContent =
  | MessagePart
  | SignInOffer
  | ({ kind: 'file'; sessionId: string; file: StoredFile } & Replying)
  /** Text that is uploaded as a file. */
  | { kind: 'text'; name: string; text: string };

export interface NewPart {
  /** A part whose key is already there is dropped. */
  key: string;
  address: Address;
  content: OutboxContent;
  replaces?: string;
  turnId?: string;
  /** Whether it is a part of that turn's answer. */
  isAnswer?: boolean;
}

export type Activity = ({ doing: 'thinking' } | { doing: 'tool'; tool: string } | { doing: 'checking' }) & {
  steps?: ToolStep[];
};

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
  /** It came from a tool that the operator marked so. */
  personal?: true;
  /** No other principal could have got it. */
  perPrincipal?: true;
}

/** A candidate, and what the judge was shown with it. */
export interface JudgedAnswer {
  text: string;
  files: StoredFile[];
  verdict: Verdict;
  earlier: Remark[];
  observations: Observation[];
  requirements?: string[];
  /** The date and time that the judge was told. */
  now?: string;
  /** The judge was shown images, which are not kept here. */
  hadImages?: boolean;
  /** The model reached its limit of output. */
  cutShort?: boolean;
  /** The passages that it cites. Missing unless its agent has sources. */
  citations?: Citation[];
}

export interface HeldAnswer extends JudgedAnswer {
  kind: 'answer';
  /** Set when it was a hook that held the answer. */
  escalation?: string;
  /** It has passed, and is held only because a person releases each answer of its binding. */
  needsApproval?: true;
}

/** A reviewer says whether it is right, and no turn waits for that. */
export type AnswerToLabel = JudgedAnswer &
  /** It has been delivered, and was drawn by chance. */
  (
    | { kind: 'sample' }
    /** It was written for a binding in shadow, and is never delivered. */
    | { kind: 'draft' }
    /** It has been delivered, and `voter` was the first to vote against it. */
    | { kind: 'complaint'; voter: Person }
  );

/** A question that has been handed over to a person. */
export interface Question {
  kind: 'question';
  /** What the agent says of it, if the agent handed it over. */
  summary?: string;
  /** The conversation so far, as its chat shows it, and the files that people sent in it. */
  thread: Quote[];
  files: StoredFile[];
}

export interface AskedCall extends ExactCall {
  /** The rule or hook that asked. */
  reason: string;
}

/** Its own fields are those of its first call. */
export interface ToolRequest extends AskedCall {
  kind: 'tool';
  /** The later calls of the same batch that are decided with it. */
  more?: AskedCall[];
}

export interface UncertainEffect extends ExactCall {
  kind: 'effect';
}

export type ReviewSubject = HeldAnswer | AnswerToLabel | Question | ToolRequest | UncertainEffect;

export interface ReviewItem {
  asker: Asker;
  request: string;
  subject: ReviewSubject;
  /** The session has seen personal data, so the card shows no content. */
  personal: boolean;
  /** The chat of its desk, if it has one. */
  cardAt?: Address;
  /** It was held during a judge outage, and shares one card with the others. */
  folded?: true;
  /** Its asker is shown no sign of the work. */
  quiet?: true;
  /** For a held answer whose agent came from a binding or a webhook. Its asker must still have that agent at its release. */
  boundAgent?: string;
  /** Set if its answer, once released, can be kept as a verified one. */
  keepFor?: KeepAudience;
  /** For a tool request. It is the one part of an item that changes while the review is open. */
  meanwhile?: Meanwhile;
}

/** What people have said in a conversation while a call waits for approval: `count` messages, and the latest of them. */
export interface Meanwhile {
  latest: { author: Person; text: string }[];
  count: number;
}

/** Who could be shown a verified answer: everyone who can ask this agent, in these chats. */
export interface KeepAudience {
  agent: string;
  chats: string[];
}

export const PERSON_ACTIONS = [
  'approve',
  'reject',
  'revise',
  'edit',
  'rejudge',
  'answer',
  'allow',
  'pick',
  'deny',
  'happened',
  'did_not_happen',
] as const;
export type PersonAction = (typeof PERSON_ACTIONS)[number];

export interface Decision {
  action: PersonAction | 'expire' | 'withdraw';
  /** Missing for `expire`. Its `id` reads `slack:U0789`, `cli:NAME` or `oidc:EMAIL`. */
  by?: { id: string; name: string };
  /** What the reviewer wrote, such as the instruction for `revise`, or the text for `edit` and `answer`. */
  input?: string;
  /** For `pick`: the numbers of the calls that are allowed, from 1. The others are denied. */
  picked?: number[];
  /** For `deny` and `pick`: why calls are denied. */
  reason?: string;
}

export type Outcome =
  /** `person`: a reviewer answered a handover. `nobody`: the judge was skipped at a terminal, or this is a sub-agent's report. */
  | {
      kind: 'answered';
      by: 'judge' | 'release' | 'edit' | 'person' | 'nobody';
      text: string;
      files: StoredFile[];
      cutShort?: boolean;
      sources?: Reference[];
      /** The name of the person who wrote it, for a handover. */
      author?: string;
    }
  | { kind: 'held'; reviewId: string }
  /** A person has yet to answer. */
  | { kind: 'handed_over'; reviewId: string }
  /** Nobody had asked, and the agent chose to say nothing. */
  | { kind: 'silent' }
  /** Its draft went only to the desk. */
  | { kind: 'shadowed'; reviewId: string }
  /** Its answer failed its check, and was dropped. */
  | { kind: 'declined' }
  | { kind: 'rejected' }
  | { kind: 'stopped'; reason: StopReason };

export const TOOL_STATUSES = ['ok', 'error', 'denied', 'invalid', 'uncertain', 'waiting'] as const;
export type ToolStatus = (typeof TOOL_STATUSES)[number];

export const MODEL_ROLES = ['main', 'judge', 'summary', 'reflection', 'transcription'] as const;
export type ModelRole = (typeof MODEL_ROLES)[number];

/** `usd` is the cost of the calls to priced models, and `tokens` counts those of the others. */
export interface Spend {
  usd: number;
  tokens: number;
}

/** A hook's refusal of a message, a tool call or a result. It is for operators and reviewers, and `!why` leaves it out. */
export interface HookBlock {
  what: 'message' | 'quote' | 'call' | 'result';
  /** The name of the hook's file. */
  source: string;
  /** The hook's own words with secrets taken out, or how it failed. */
  reason?: string;
}

export type TimelineEvent =
  | { type: 'turn_started'; asker: Asker; agent: string; mode: Mode; request: string; blocks?: HookBlock[] }
  | {
      type: 'model_call';
      role: ModelRole;
      model: string;
      planHash?: string;
      inputTokens: number;
      cachedTokens: number;
      outputTokens: number;
      usd?: number;
      ms: number;
      /** It did not finish, so its counts are partly estimates. */
      cutOff?: true;
    }
  | {
      type: 'tool_call';
      operationId: string;
      tool: string;
      args: Json;
      status: ToolStatus;
      rule: string;
      result?: string;
      block?: HookBlock;
    }
  | { type: 'candidate'; attempt: number; reason: DeliverableReason; text: string; verdict: Verdict }
  /** Its asker said more while it was at work. */
  | { type: 'corrected'; text: string; blocks?: HookBlock[] }
  | { type: 'compacted'; messages: number }
  | { type: 'review_opened'; reviewId: string; kind: ReviewSubject['kind'] }
  | { type: 'decision'; reviewId: string; decision: Decision }
  | { type: 'outcome'; outcome: Outcome; spent: Spend };

export interface TimelineEntry {
  turnId: string;
  at: Date;
  event: TimelineEvent;
}

export type ModelCallEvent = Extract<TimelineEvent, { type: 'model_call' }>;

/** A model call that is in no checkpoint yet. The session's row notes these, so that a crash does not lose their cost. */
export interface UnsavedCall {
  turnId: string;
  event: ModelCallEvent;
}
