import type { Config, Effort, ModelRef } from '../config/config.js';
import { messageOf } from '../core/errors.js';
import { type Finding, failed, ok } from '../core/finding.js';
import { TimeoutError, withDeadline } from '../core/time.js';
import { ModelError, type ModelErrorKind, type ModelRequest } from './model.js';
import { openModel } from './open.js';

const TIMEOUT_MS = 60_000;

/** Listing a provider's models would cost nothing, but proves neither credit nor the right to call this one. */
export const GREETING: ModelRequest = {
  system: 'This is a test of the connection.',
  messages: [{ role: 'user', content: [{ type: 'text', text: 'Reply with the word OK.' }] }],
  tools: [],
  maxOutputTokens: 1024,
};

const WAIT = 'Try again in a minute.';
const ADDRESS = "Check the network and the provider's base URL.";

/** The cause of a failed call, and its fix. `keyVariable` names where the key comes from. */
export function explainCall(error: unknown, keyVariable = "the provider's apiKeyEnv"): string {
  if (error instanceof TimeoutError) return `${error.message}. ${ADDRESS}`;
  if (!(error instanceof ModelError)) return messageOf(error);
  const fixes: Record<ModelErrorKind, string> = {
    auth: `Set ${keyVariable} to a key that may use this model.`,
    billing: 'Add credit to the account, or raise its spending limit.',
    rate_limit: WAIT,
    overloaded: WAIT,
    unreachable: ADDRESS,
    bad_reply: ADDRESS,
    context_overflow: 'Use a model with a larger context.',
    invalid_request: "Check the model's name, and the provider's base URL.",
  };
  return `${error.message.replace(/\.$/, '')}. ${fixes[error.kind]}`;
}

/** Makes one small call. */
export async function probeModel(
  subject: string,
  ref: ModelRef,
  config: Pick<Config, 'providers' | 'modelInfo'>,
  effort?: Effort,
): Promise<Finding> {
  try {
    const model = await openModel(ref, config, { attempts: 2, effort });
    await withDeadline({ timeoutMs: TIMEOUT_MS }, (signal) => model.complete(GREETING, signal));
    return ok(subject, `${model.name} answers`);
  } catch (error) {
    return failed(subject, explainCall(error, config.providers[ref.provider]?.apiKeyEnv));
  }
}
