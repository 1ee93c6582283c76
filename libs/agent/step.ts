import { derivedId } from '../core/ids.js';
import { agateNote } from '../core/messages.js';
import { principalKey } from '../core/principal.js';
import type { LimitReason } from '../core/termination.js';
import { withDeadline } from '../core/time.js';
import {
  type Model,
  ModelError,
  type ModelErrorKind,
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

const ANSWER_NOW = agateNote(
  'No more tools can be used in this turn. Answer now with what you have, and say what is missing.',
);
const MAX_COMPACTIONS_PER_STEP = 3;

const kindOf = (error: unknown): ModelErrorKind | undefined => (error instanceof ModelError ? error.kind : undefined);

/** Tries each model in turn, but moves on only from one that is unavailable. If all are, it fails as the first to be back. */
async function withFallback<T>(
  { models }: Ports,
  role: 'main' | 'summary',
  call: (model: Model) => Promise<T>,
): Promise<T> {
  const failures: ModelError[] = [];
  for (const model of models(role)) {
    try {
      return await call(model);
    } catch (error) {
      if (!(error instanceof ModelError && mayPass(error))) throw error;
      failures.push(error);
    }
  }
  const [soonest] = failures.sort((a, b) => (a.retryAfterMs ?? 0) - (b.retryAfterMs ?? 0));
  throw (
    soonest ?? new ModelError('invalid_request', 'The only model that may see this history is no longer configured')
  );
}

function requestFor(ports: Ports, { plan, lastBy }: Step, model: Model): { request: ModelRequest; prefix: string } {
  const { state, turn, cacheKey } = ports;
  const system = ports.system(plan);
  // Each agent and principal sees a history of its own, and reasoning is bound to the history that came before it.
  const reader = [turn.opening.agent, principalKey(turn.opening.principal)];
  const prefix = derivedId(model.name, system, plan.hash, state.generation, state.plainBefore, ...reader);
  const messages = viewOf(historyFor(state, turn), prefix);
  if (lastBy) messages.push(ANSWER_NOW);
  return { request: { system, messages, tools: plan.specs, withholdTools: lastBy !== undefined, cacheKey }, prefix };
}

async function summariesOf(ports: Ports, stretches: Stretch[], signal: AbortSignal): Promise<HistoryMessage[]> {
  const summaries: HistoryMessage[] = [];
  let background: string | undefined;
  for (const { messages, visibleTo } of stretches) {
    if (messages.every(isSummary)) {
      summaries.push(...messages);
      continue;
    }
    const summary = await withFallback(ports, 'summary', (model) => summarize(model, { messages, background }, signal));
    if (!visibleTo) background = summary;
    summaries.push(summaryMessage(summary, visibleTo));
  }
  return summaries;
}

/** Replaces old history with summaries. Gives false, and changes nothing, if there is none or a summary fails. */
async function compact(ports: Ports, tailTokens: number, signal: AbortSignal): Promise<boolean> {
  const { state, turn, hooks, log } = ports;
  const from = state.messages.findIndex(({ turnId }) => turnId === turn.opening.id);
  const cut = cutPoint(state.messages, tailTokens, from);
  const stretches = stretchesOf(state.messages.slice(0, cut), turn);
  const questions = state.turns.map((each) => questionOf(state.messages, each));
  const wouldStay = (message: HistoryMessage): boolean =>
    questions.includes(message) || (message.role === 'user' && message.fromAgate === true);
  if (stretches.every(({ messages }) => messages.every(wouldStay))) return false;

  await hooks.observe('PreCompact', { messages: cut });
  const summaries = await summariesOf(ports, stretches, signal).catch((err: unknown) => {
    if (!(err instanceof ModelError)) throw err;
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
      const held = call.request.messages.reduce((sum, message) => sum + tokensOfMessage(message), 0);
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
