import { derivedId } from '../core/ids.js';
import { agateNote } from '../core/messages.js';
import { principalKey } from '../core/principal.js';
import type { LimitReason } from '../core/termination.js';
import { withDeadline } from '../core/time.js';
import { BudgetError } from '../models/meter.js';
import {
  isRefusedRequest,
  type Model,
  ModelError,
  type ModelReply,
  type ModelRequest,
  mayPass,
} from '../models/model.js';
import { tokensOfMessage, tokensOfRequest } from '../models/tokens.js';
import type { ToolPlan } from '../tools/plan.js';
import {
  cutPoint,
  isSummary,
  promptBudget,
  summarize,
  summaryMessage,
  summaryText,
  tokensOfLatestRound,
} from './compaction.js';
import { historyFor, questionOf } from './history.js';
import type { Ports } from './ports.js';
import type { Stretch } from './rebase.js';
import { rebase, stretchesOf } from './rebase.js';
import type { HistoryMessage } from './state.js';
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

type Call = Pick<Answered, 'prefix'> & { request: ModelRequest };

const ANSWER_NOW = agateNote(
  'No more tools can be used in this turn. Answer now with what you have, and say what is missing.',
);
const MAX_COMPACTIONS_PER_STEP = 3;

/** Gives each call a deadline of its own, since the time that a failed one took is not the turn's. */
const timed = ({ time }: Ports, model: Model): Model => ({
  ...model,
  complete: (request, signal) =>
    withDeadline({ timeoutMs: Math.max(0, time().answerMs), signal }, (deadline) => model.complete(request, deadline)),
});

/**
 * Tries each model in turn, but moves on from the first only if it is unavailable. If none answers, it fails as the first
 * to be back. So a fallback that is broken or too dear leaves a turn no worse off than having none.
 */
async function withFallback<T>(ports: Ports, role: 'main' | 'summary', call: (model: Model) => Promise<T>): Promise<T> {
  const failures: ModelError[] = [];
  for (const model of ports.models(role)) {
    try {
      return await call(timed(ports, model));
    } catch (err) {
      const isUnusable = err instanceof ModelError || err instanceof BudgetError;
      if (err instanceof ModelError && mayPass(err)) failures.push(err);
      else if (isUnusable && failures.length > 0)
        ports.log.error({ err, model: model.name }, 'A fallback could not be used');
      else throw err;
    }
  }
  const [soonest] = failures.sort((a, b) => (a.retryAfterMs ?? 0) - (b.retryAfterMs ?? 0));
  throw (
    soonest ?? new ModelError('invalid_request', 'The only model that may see this history is no longer configured')
  );
}

function requestFor(ports: Ports, { plan, lastBy }: Step, model: Model): Call {
  const { state, turn, cacheKey } = ports;
  const system = ports.system(plan);
  // Each agent and principal sees a history of its own, and reasoning is bound to the history that came before it.
  const reader = [turn.opening.agent, principalKey(turn.opening.principal)];
  const prefix = derivedId(model.name, system, plan.hash, state.generation, state.plainBefore, ...reader);
  const messages = viewOf(historyFor(state, turn), prefix);
  if (lastBy) messages.push(ANSWER_NOW);
  return { request: { system, messages, tools: plan.specs, withholdTools: lastBy !== undefined, cacheKey }, prefix };
}

async function summariesOf(ports: Ports, stretches: Stretch[]): Promise<HistoryMessage[]> {
  const summaries: HistoryMessage[] = [];
  let background: string | undefined;
  for (const { messages, visibleTo } of stretches) {
    if (messages.every(isSummary)) {
      summaries.push(...messages);
      continue;
    }
    const summary = await withFallback(ports, 'summary', (model) =>
      summarize(model, { messages, background }, ports.signal),
    );
    if (!visibleTo) background = summary;
    summaries.push(summaryMessage(summary, visibleTo));
  }
  return summaries;
}

/**
 * Replaces old history with summaries. Gives false, and changes nothing, if there is none or a summary fails. If the turn
 * cannot go on without one, a provider's outage is thrown on, to be waited out.
 */
async function compact(ports: Ports, tailTokens: number, { isNeeded = false } = {}): Promise<boolean> {
  const { state, turn, hooks, log } = ports;
  const from = state.messages.findIndex(({ turnId }) => turnId === turn.opening.id);
  const cut = cutPoint(state.messages, tailTokens, from);
  const stretches = stretchesOf(state.messages.slice(0, cut), turn);
  const questions = state.turns.map((each) => questionOf(state.messages, each));
  const wouldStay = (message: HistoryMessage): boolean =>
    questions.includes(message) || (message.role === 'user' && message.fromAgate === true);
  if (stretches.every(({ messages }) => messages.every(wouldStay))) return false;

  await hooks.observe('PreCompact', { messages: cut });
  const summaries = await summariesOf(ports, stretches).catch((err: unknown) => {
    if (!(err instanceof ModelError) || (isNeeded && mayPass(err) && err.kind !== 'bad_reply')) throw err;
    turn.progress.summaryFailed = true;
    log.warn({ err }, 'The summary failed, so the history stays as it is');
  });
  if (!summaries) return false;
  rebase(state, turn, cut, summaries);
  ports.compacted(cut);
  await ports.checkpoint();
  await hooks.observe('PostCompact', { messages: cut, summary: summaries.map(summaryText).join('\n\n') });
  return true;
}

const isRich = ({ messages }: ModelRequest): boolean =>
  messages.some(({ content }) => content.some(({ type }) => type === 'image' || type === 'reasoning'));

/** An image or a signature that the provider refuses would fail every later turn too, so the history goes on without any. */
async function callOrGoPlain(ports: Ports, step: Step, model: Model, call: Call): Promise<Answered> {
  const { state, turn, signal } = ports;
  const make = async ({ request, prefix }: Call): Promise<Answered> => ({
    reply: await model.complete(request, signal),
    prefix,
  });
  try {
    return await make(call);
  } catch (error) {
    if (!isRefusedRequest(error) || !isRich(call.request)) throw error;
  }
  const before = [state.plainBefore, turn.progress.refusedRich] as const;
  [state.plainBefore, turn.progress.refusedRich] = [state.messages.length, true];
  return make(requestFor(ports, step, model)).catch((error: unknown) => {
    // They were not the cause, and the next model may take them.
    if (isRefusedRequest(error)) [state.plainBefore, turn.progress.refusedRich] = before;
    throw error;
  });
}

/** Calls one model with a history that fits it. The provider's word on what fits counts for more than our estimate. */
async function callFitted(ports: Ports, step: Step, model: Model): Promise<Answered> {
  const { state, turn } = ports;
  const budget = promptBudget(model.info, ports.payableTokens(model));
  let call = requestFor(ports, step, model);
  const tokens = tokensOfRequest(call.request);
  if (tokens > budget && !turn.progress.summaryFailed) {
    // Where only the cost is in the way, results that the model has yet to see stay as they are.
    const unseen = tokens <= promptBudget(model.info) ? tokensOfLatestRound(state.messages) : 0;
    if (await compact(ports, Math.max(budget / 4, unseen))) call = requestFor(ports, step, model);
  }

  for (let compactions = 0; ; call = requestFor(ports, step, model)) {
    try {
      return await callOrGoPlain(ports, step, model, call);
    } catch (error) {
      const isTooLong = error instanceof ModelError && error.kind === 'context_overflow';
      if (!isTooLong || ++compactions > MAX_COMPACTIONS_PER_STEP) throw error;
      const held = call.request.messages.reduce((sum, message) => sum + tokensOfMessage(message), 0);
      if (!(await compact(ports, Math.min(budget, held) / 4, { isNeeded: true }))) throw error;
    }
  }
}

export function callProvider(ports: Ports, step: Step): Promise<Answered> {
  ports.state.plainBefore = plainBoundary(ports.state);
  return withFallback(ports, 'main', (model) => callFitted(ports, step, model));
}
