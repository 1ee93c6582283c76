import type { StopReason } from '../core/termination.js';
import type { ModelErrorKind } from '../models/model.js';

// All that a turn tells its asker other than an answer. No text of a model, tool, provider or database goes into these.

const NO_ANSWER = "I couldn't get an answer from the model.";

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
  provider_error: `${NO_ANSWER} If it goes on, tell the operator.`,
  billing_error: "The model's account is out of credit, so I can't answer. Tell the operator.",
  internal_error: 'Something went wrong on my side, and I could not finish. Send your message again.',
};

/** The notice for a turn that has stopped. After a provider's failure, it says whether waiting can help. */
export function stopNotice(reason: StopReason, fault?: ModelErrorKind): string {
  switch (fault) {
    case undefined:
      return STOPPED[reason];
    case 'auth':
      return `${NO_ANSWER} Its provider refused my key, and only the operator can fix that. Please tell them.`;
    case 'invalid_request':
      return `${NO_ANSWER} Its provider refused the request, and waiting won't help. Tell the operator, who should check the model's name and settings.`;
    default:
      return `${NO_ANSWER} Try again in a moment. If it goes on, tell the operator.`;
  }
}

export const ACCESS_UNKNOWN =
  "I stopped, because I can't check your access just now. Ask again in a minute. If it goes on, tell the operator.";
export const ACCESS_CHANGED =
  'I stopped, because your access here has changed since you asked. Ask again, or tell the operator if that is a mistake.';
export const PROVIDER_SLOW =
  "The model's provider is having trouble, so this will take longer. I'll keep trying, and you need not ask again. !stop withdraws it.";
export const HELD =
  "My answer is held for review by a person. You'll hear from me once they decide. !stop withdraws it.";
export const AWAITS_APPROVAL =
  "A person looks at each of my answers here before it is sent. You'll hear from me once they decide. !stop withdraws it.";
export const DECLINED = "I don't have an answer to that which I can stand behind. To ask a person, write !human.";
export const HANDED_OVER = 'I have passed this on to a person. Their answer will come here. !stop withdraws it.';
export const ALREADY_HANDED_OVER = 'A person has this already. To add something, write !human and then your message.';
export const NOBODY_ANSWERED = 'No person has answered your question in time. To ask again, write !human.';
export const QUESTION_CLOSED = 'A reviewer has closed your question without an answer.';
export const answerFrom = (name: string): string => `Answer from ${name}`;
export const needsApproval = (tool: string): string =>
  `I need a reviewer's approval to use ${tool}. I'll go on once they decide. !stop withdraws it.`;
export const needsSettlement = (tool: string): string =>
  `I can't tell whether ${tool} took effect, so I won't repeat it. A reviewer will check, then I'll go on.`;

export const inDoubt = (tool: string): string =>
  `${tool} had already begun, and may have taken effect. A reviewer will check.`;

export const MEANWHILE = "I'm waiting for a reviewer, and will read your message after that. !stop withdraws both.";
export const pausedFor = (name: string): string =>
  `A tool call for ${name} is waiting for a reviewer. I will read your message after that.`;
export const stoppedFor = (name: string): string => `Stopped. A reviewer has ended my work for ${name}.`;
export const aboutEarlier = (name: string): string => `About the earlier message from ${name}:`;
export const REJECTED = 'A reviewer rejected my answer, so it will not be sent. Try asking in another way.';
export const EXPIRED = 'No reviewer decided in time, so my answer has expired and will not be sent. You can ask again.';
export const EDITED = 'Edited by a reviewer';
export const CUT_SHORT = 'This answer was cut short at the length limit. Ask me to continue.';
export const HISTORY_LOST =
  'The record of this conversation is damaged, so I have started afresh. Send your message again, and tell the operator.';
export const PARTLY_DELETED =
  'Stopped, since one of those messages was deleted. Send again what you still want to ask.';
export const PARTLY_BLOCKED = "The operator's rules block one of those messages, so I have left it out.";
