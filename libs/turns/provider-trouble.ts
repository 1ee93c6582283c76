import type { Progress, ProviderTrouble } from '../agent/state.js';
import { partsFor } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import { backoffMs } from '../core/time.js';
import { parentOf } from '../core/trigger.js';
import { Parked } from '../core/waiting.js';
import { type Model, ModelError, mayPass } from '../models/model.js';
import { joinLine, staggerMs, standingIn } from '../store/lines.js';
import { HANG_MS, PROVIDER_LINE } from '../store/pauses.js';
import type { Judge } from '../verify/judge.js';
import type { TurnContext } from './context.js';
import { PROVIDER_SLOW } from './notices.js';
import { beginCall, type PausableCall } from './pausable-call.js';

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 30_000;
const TELL_AFTER_MS = 5000;
/** At a terminal, a person or a program is waiting for the command, and can give it again. */
const LOCAL_PATIENCE_MS = 15_000;
/** An operator who gives the judge little time wants a person to get the answer soon. */
const JUDGE_TIMEOUTS = 5;
/** An unreadable reply is paid for, and is often what the provider will always make of that request. */
const MAX_BAD_REPLIES = 5;
/** A model that hangs for everyone stays paused. So it is the request that hangs this often, and it may be paid for too. */
const MAX_HANGS = 3;

function troubleOf(progress: Progress): ProviderTrouble {
  progress.trouble ??= { since: Date.now(), waits: 0, failures: 0 };
  return progress.trouble;
}

/** A turn that is woken late, as when Agate itself was down, has not been waiting for its provider meanwhile. */
function discountLateness(trouble: ProviderTrouble | undefined): void {
  if (trouble?.retryAt === undefined) return;
  trouble.since += Math.max(0, Date.now() - trouble.retryAt);
  trouble.retryAt = undefined;
}

/** Makes a call unless the fleet has paused its model, and lets the fleet know if the model fails or is back. */
async function unlessPaused<Reply>(
  context: TurnContext,
  { model, hasFallback, isSummary }: { model: string; hasFallback: boolean; isSummary?: boolean },
  call: () => Promise<Reply>,
): Promise<Reply> {
  const { progress } = context.turn;
  discountLateness(progress.trouble);
  const caller = { hasFailed: Boolean(progress.trouble?.failures), mayTryEarly: !hasFallback && !progress.trouble };
  const attempt = await beginCall(context, model, caller);
  if ('pausedForMs' in attempt) throw new ModelError('overloaded', `${model} is paused`, attempt.pausedForMs);

  const reply = await call().catch(async (err: unknown) => {
    if (!(err instanceof ModelError && mayPass(err))) throw err;
    context.claim.log.warn({ err, model }, 'A model is unavailable');
    await noteFailure(context, attempt, err);
    throw err;
  });
  // A summary of several calls begins again after a wait, so its first could put off the end of that wait for ever.
  if (!isSummary) progress.trouble = undefined;
  await attempt.worked();
  return reply;
}

async function noteFailure(
  { turn: { progress }, time }: TurnContext,
  attempt: PausableCall,
  err: ModelError,
): Promise<void> {
  // The time that this took is not the turn's.
  time();
  const tookMs = attempt.tookMs();
  progress.used.ms = Math.max(0, progress.used.ms - tookMs);
  const trouble = troubleOf(progress);
  const isUnreadable = err.kind === 'bad_reply';
  const hasHung = !isUnreadable && tookMs >= HANG_MS;
  // A model and its fallbacks that fail one after another count once.
  const oneMore = (count = 0): number => Math.min(count, trouble.waits) + 1;
  if (isUnreadable) trouble.badReplies = oneMore(trouble.badReplies);
  if (hasHung) trouble.hangs = oneMore(trouble.hangs);

  // Short of a hang, a request that has failed before may itself be the cause.
  const isFirst = trouble.failures++ === 0;
  await attempt.failed({ isTelling: hasHung || (isFirst && !isUnreadable), retryAfterMs: err.retryAfterMs, tookMs });
}

/** A model and its fallbacks, each of which fails at once while the fleet has paused it. */
export const pausable = (context: TurnContext, models: readonly Model[], role: 'main' | 'summary'): Model[] =>
  models.map((model) => ({
    ...model,
    complete: (request, signal) =>
      unlessPaused(
        context,
        { model: model.name, hasFallback: model !== models.at(-1), isSummary: role === 'summary' },
        () => model.complete(request, signal),
      ),
  }));

/** Calls a model that has no fallback. Its provider's trouble parks the turn, for `mostMs` at most. */
export const patiently = <Reply>(
  context: TurnContext,
  model: string,
  call: () => Promise<Reply>,
  mostMs: number,
): Promise<Reply> =>
  unlessPaused(context, { model, hasFallback: false }, call).catch(async (error: unknown) => {
    if (error instanceof ModelError) await waitOut(context, error, mostMs);
    throw error;
  });

export const patientJudge = (context: TurnContext, judge: Judge): Judge => ({
  name: judge.name,
  judge: (given, signal) =>
    patiently(
      context,
      judge.name,
      () => judge.judge(given, signal),
      JUDGE_TIMEOUTS * context.claim.config.verify.timeoutMs,
    ),
});

/** Throws `Parked` if a provider's failure may pass, and the turn has not waited too long for that yet. */
export async function waitOut(context: TurnContext, failure: ModelError, mostMs = Infinity): Promise<void> {
  if (!mayPass(failure)) return;
  const { claim, turn } = context;
  const { progress, opening } = turn;
  const isLocal = opening.asker.address.platform === 'local';
  const patienceMs = Math.min(claim.config.models.retryForMs, mostMs, isLocal ? LOCAL_PATIENCE_MS : Infinity);
  const trouble = troubleOf(progress);
  const { since, waits, badReplies = 0, hangs = 0 } = trouble;
  const waitedMs = Date.now() - since;
  const { retryAfterMs = 0 } = failure;
  const isOwnFault = badReplies >= MAX_BAD_REPLIES || hangs >= MAX_HANGS;
  if (isOwnFault || waitedMs + retryAfterMs >= patienceMs) {
    progress.trouble = undefined;
    if (!isOwnFault) progress.metLongOutage = true;
    return claim.log.error({ err: failure, waitedMs }, 'A model has stayed unavailable, so the turn waits no longer');
  }

  const ownWaitMs = Math.min(backoffMs(waits + 1, FIRST_WAIT_MS, LONGEST_WAIT_MS), patienceMs - waitedMs);
  const { ahead } = await standingIn(claim.store, claim.sessionId, [PROVIDER_LINE]);
  const jitterMs = staggerMs(ahead(PROVIDER_LINE) + Math.random());
  const waitMs = Math.max(ownWaitMs, retryAfterMs) + jitterMs;
  progress.trouble = { ...trouble, waits: waits + 1, retryAt: Date.now() + Math.round(waitMs) };
  progress.summaryFailed = undefined;
  if (waitedMs + waitMs >= TELL_AFTER_MS) tellOfDelay(context);
  await joinLine(claim.store, claim, PROVIDER_LINE, waitMs);
  throw new Parked('provider');
}

/** A turn and its sub-agents share one notice, which the outbox takes only once. Nobody waits for a schedule or an alert. */
function tellOfDelay({ claim, turn, conduct, scope }: TurnContext): void {
  if (!conduct.showsProgress || scope.mode === 'SCHEDULER') return;
  const { id, trigger, asker } = turn.opening;
  const turnId = parentOf(trigger)?.turnId ?? id;
  claim.draft.parts.push(...partsFor(asker.address, PROVIDER_SLOW, derivedId(turnId, 'slow'), turnId));
}
