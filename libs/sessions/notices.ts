import type { Platform } from '../core/address.js';
import type { StopReason } from '../core/termination.js';
import type { ReviewSubject } from '../store/records.js';

// All that an asker is told other than an answer. No text of a model, tool, provider or database goes into these.

export const STOPPED: Record<StopReason, string> = {
  max_rounds: 'I stopped at my limit of steps for one request. Ask me to continue, or ask for a smaller part.',
  time_budget_expired: 'I stopped because this took too long. Ask me to continue, or ask for a smaller part.',
  cost_budget_exceeded:
    'I stopped at a spending limit. Ask for a smaller part, start afresh with !new, or ask the operator to raise the budget.',
  context_exhausted: 'This is more than I can hold at once. Send less, or start afresh with !new.',
  repeated_failure: 'I stopped because my tools kept failing. Try again later, or ask in another way.',
  no_progress: 'I stopped because I was repeating the same step without progress. Try asking in another way.',
  user_cancelled: 'Stopped.',
  input_blocked: "I can't take that message: the operator's rules block it.",
  model_refusal: 'The model declined this request. Try asking in another way, or start afresh with !new.',
  provider_error: "I couldn't get an answer from the model. Try again in a moment. If it goes on, tell the operator.",
  billing_error: "The model's account is out of credit, so I can't answer. Tell the operator.",
  internal_error: 'Something went wrong on my side, and I could not finish. Send your message again.',
};

export function waitingFor(subject: ReviewSubject, canWithdraw = true): string {
  const wayOut = canWithdraw ? ' !stop withdraws it.' : '';
  switch (subject.kind) {
    case 'tool':
      return `I need a reviewer's approval to use ${subject.tool}. I'll go on once they decide.${wayOut}`;
    case 'effect':
      return `I can't tell whether ${subject.tool} took effect, so I won't repeat it. A reviewer will check, then I'll go on.`;
    default:
      return `My answer is held for review by a person. You'll hear from me once they decide.${wayOut}`;
  }
}

export const inDoubt = (tool: string): string =>
  `${tool} had already begun, and may have taken effect. A reviewer will check.`;

export const CHILDREN_STOPPED = 'Sub-agents were at work, and what they have done so far stays done.';
export const MEANWHILE = "I'm waiting for a reviewer, and will read your message after that. !stop withdraws both.";
export const REJECTED = 'A reviewer rejected my answer, so it will not be sent. Try asking in another way.';
export const EXPIRED = 'No reviewer decided in time, so my answer has expired and will not be sent. You can ask again.';
export const EDITED = 'Edited by a reviewer';
export const CUT_SHORT = 'This answer was cut short at the length limit. Ask me to continue.';
export const HISTORY_LOST =
  'The record of this conversation is damaged, so I have started afresh. Send your message again, and tell the operator.';
export const PARTLY_BLOCKED = "The operator's rules block one of those messages, so I have left it out.";

export const NOTHING_TO_STOP = 'Nothing is running here.';
export const STOPPING = 'Stopping.';
export const AFRESH = 'Starting afresh. I no longer see the conversation so far.';
export const NOT_HEARD = "I'm not set up to answer you here. The operator can add you.";
export const stranger = (id: string): string =>
  `I only answer people who are on my list. To be added, give the operator your id: ${id}`;
export const tooLong = (characters: number): string =>
  `That message is over my limit of ${characters} characters, so I have not read it. Send it as a file instead.`;
export const tooFast = (perMinute: number): string =>
  `You are over my limit of ${perMinute} messages a minute, so I am skipping yours for now. Wait a minute, then send them again.`;
export const backlogFull = (backlog: number): string =>
  `${backlog} messages are already waiting here, which is my limit, so I am skipping new ones. Send them again once I have answered.`;

export const HELP = `Ask me anything: mention me in a channel, or just write in a DM or a thread of ours. Every answer is checked before you see it.
!ask QUESTION asks, without a mention
!stop ends the current work, or withdraws a held answer
!new starts afresh, without the earlier conversation
!status shows what is happening, and what has been spent
!why explains the last outcome
!memory lists what I remember in this chat, and !memory delete ID deletes one
!help shows this`;

export const NATIVE_COMMANDS: Record<Platform, string> = {
  slack: 'Outside threads you can also use /agate QUESTION, /agate stop and so on.',
  discord: 'Each is also a slash command: type / to see them.',
  telegram: 'Each is also in the menu: type / to see them.',
};
