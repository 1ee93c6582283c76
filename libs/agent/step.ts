import { derivedId } from '../core/ids.js';
import { agateNote } from '../core/messages.js';
import type { LimitReason } from '../core/termination.js';
import { withDeadline } from '../core/time.js';
import { type Model, ModelError, type ModelErrorKind, type ModelReply, type ModelRequest } from '../models/model.js';
import { tokensOfMessage, tokensOfRequest } from '../models/tokens.js';
import type { ToolPlan } from '../tools/plan.js';
import { cutPoint, promptBudget, rebase, summarize, tokensOfLatestRound } from './compaction.js';
import type { Ports } from './ports.js';
import { plainBoundary, viewOf } from './view.js';

/** What is fixed for one call, whatever changes around it meanwhile. */
export interface Step {
  plan: ToolPlan;
  /** Set when tools are withheld, to the limit that is the cause. */
  lastBy?: LimitReason;
}

export interface Answered {
  reply: ModelReply;
  /** The hash under which the reply's reasoning may be sent back. */
  prefix: string;
}

const ANSWER_NOW = agateNote(
  'No more tools can be used in this turn. Answer now with what you have, and say what is missing.',
);
const UNAVAILABLE: readonly ModelErrorKind[] = ['overloaded', 'unreachable', 'rate_limit', 'bad_reply'];
const MAX_COMPACTIONS_PER_STEP = 3;

const kindOf = (error: unknown): ModelErrorKind | undefined => (error instanceof ModelError ? error.kind : undefined);

/** Tries each model in turn, but moves on only from one that stays unavailable. */
async function withFallback<T>(
  { models, log }: Ports,
  role: 'main' | 'summary',
  call: (model: Model) => Promise<T>,
): Promise<T> {
  let failure: unknown = new ModelError(
    'invalid_request',
    'The only model that may see this history is no longer configured',
  );
  for (const model of models(role)) {
    try {
      return await call(model);
    } catch (err) {
      if (!UNAVAILABLE.some((kind) => kind === kindOf(err))) throw err;
      log.warn({ err, model: model.name }, 'A model stays unavailable');
      failure = err;
    }
  }
  throw failure;
}

function requestFor(
  { state, system, cacheKey }: Ports,
  { plan, lastBy }: Step,
  model: Model,
): { request: ModelRequest; prefix: string } {
  const prefix = derivedId(model.name, system, plan.hash, state.generation, state.plainBefore);
  const messages = viewOf(state, prefix);
  if (lastBy) messages.push(ANSWER_NOW);
  return { request: { system, messages, tools: plan.specs, withholdTools: lastBy !== undefined, cacheKey }, prefix };
}

/** Replaces old history with a summary. Gives false, and changes nothing, if there is none or the summary fails. */
async function compact(ports: Ports, tailTokens: number, signal: AbortSignal): Promise<boolean> {
  const { state, hooks, log } = ports;
  const { progress } = ports.turn;
  const cut = cutPoint(state.messages, tailTokens, progress.from);
  const old = state.messages.slice(0, cut);
  if (old.every((message, at) => at === progress.from || (message.role === 'user' && message.fromAgate))) return false;
  await hooks.observe('PreCompact', { messages: cut });
  const summary = await withFallback(ports, 'summary', (model) => summarize(model, old, signal)).catch(
    (err: unknown) => {
      if (!(err instanceof ModelError)) throw err;
      progress.summaryFailed = true;
      log.warn({ err }, 'The summary failed, so the history stays as it is');
    },
  );
  if (summary === undefined) return false;
  rebase(state, cut, summary);
  ports.compacted(cut);
  await ports.checkpoint();
  await hooks.observe('PostCompact', { messages: cut, summary });
  return true;
}

/** Calls one model with a history that fits it. The provider's word on what fits counts for more than our estimate. */
async function callFitted(ports: Ports, step: Step, model: Model, signal: AbortSignal): Promise<Answered> {
  const { state, turn } = ports;
  const budget = promptBudget(model.info, ports.payableTokens(model));
  let call = requestFor(ports, step, model);
  const tokens = tokensOfRequest(call.request);
  if (tokens > budget && !turn.progress.summaryFailed) {
    // Where only the cost is in the way, results that the model has yet to see stay as they are.
    const unseen = tokens <= promptBudget(model.info) ? tokensOfLatestRound(state.messages) : 0;
    if (await compact(ports, Math.max(budget / 4, unseen), signal)) call = requestFor(ports, step, model);
  }

  for (let compactions = 0; ; call = requestFor(ports, step, model)) {
    try {
      return { reply: await model.complete(call.request, signal), prefix: call.prefix };
    } catch (error) {
      const isRich = call.request.messages.some(({ content }) =>
        content.some(({ type }) => type === 'image' || type === 'reasoning'),
      );
      if (kindOf(error) === 'invalid_request' && isRich) {
        // An image or a signature that the provider refuses would otherwise fail every later turn too.
        state.plainBefore = state.messages.length;
        turn.progress.refusedRich = true;
        continue;
      }
      if (kindOf(error) !== 'context_overflow' || ++compactions > MAX_COMPACTIONS_PER_STEP) throw error;
      const held = state.messages.reduce((sum, message) => sum + tokensOfMessage(message), 0);
      if (!(await compact(ports, Math.min(budget, held) / 4, signal))) throw error;
    }
  }
}

export function callProvider(ports: Ports, step: Step): Promise<Answered> {
  ports.state.plainBefore = plainBoundary(ports.state);
  return withDeadline({ timeoutMs: ports.time().answerMs, signal: ports.signal }, (signal) =>
    withFallback(ports, 'main', (model) => callFitted(ports, step, model, signal)),
  );
}
