import { setMaxListeners } from 'node:events';
import { derivedId } from '../core/ids.js';
import type { Json } from '../core/json.js';
import { textOf, textPart } from '../core/messages.js';
import type { ToolUse } from '../hooks/events.js';
import type { Hooks } from '../hooks/hooks.js';
import { findReceipts, preparedCalls, type Receipt } from '../store/receipts.js';
import type { AskedCall, ExactCall, HookBlock, ToolRequest, ToolStatus, UncertainEffect } from '../store/records.js';
import { findReview, listReviews } from '../store/reviews.js';
import { type Approval, approvalOf, canShareRequest, denialText, requestFor } from './approval.js';
import { type Authorized, authorize, type Proposal, type Refusal, tightened, useOf } from './authorize.js';
import { BLOCKED, type Dispatcher, dispatch } from './dispatch.js';
import type { LongResults } from './long-result.js';
import { shorten } from './long-result.js';
import type { ToolPlan } from './plan.js';
import { failed, said, type ToolContext, ToolPending, type ToolResult } from './tool.js';

/** What a turn waits for, holding no lane, before its batch can go on. */
export type Wait = { for: 'review'; id: string; subject: ToolRequest | UncertainEffect } | { for: 'children' };

/** What became of a proposal. One that has no result yet is proposed again when the turn resumes. */
export interface Report {
  operationId: string;
  tool: string;
  args: Json;
  status: ToolStatus;
  /** The rule that decided it. */
  rule: string;
  result?: ToolResult;
  block?: HookBlock;
}

export interface Executor extends Dispatcher {
  hooks: Hooks;
  context: Omit<ToolContext, 'operationId' | 'approved'>;
  results: LongResults;
  /** What to tell the model in place of beginning an effect, while the asker has said something that it has not read. */
  whyHoldBack(): Promise<string | undefined>;
  started(tool: string): void;
  report(report: Report): void;
}

/** `index` is its place in the whole batch, of which a resumed one gives only the rest. */
type Proposed = Proposal & { index: number };

export const MAX_CALLS_PER_BATCH = 64;

export const TOO_MANY: Refusal = {
  status: 'denied',
  rule: 'batch size',
  advice: `Make at most ${MAX_CALLS_PER_BATCH} calls at once.`,
};
const IN_DOUBT: Refusal = { status: 'denied', rule: 'an earlier effect is not settled', advice: BLOCKED };
const IN_SHADOW: Refusal = {
  status: 'denied',
  rule: 'no effect runs in shadow',
  advice: 'This is a trial, in which nothing may be changed or sent, so the call was not run. Say what you would do.',
};
/** The rule behind an effect that was not begun, since the asker had said more. */
export const HELD_BACK = 'a correction came first';

export const effectReviewId = (operationId: string): string => derivedId(operationId, 'effect');

/**
 * Takes each proposal through the pipeline, in order. Neighbouring reads run side by side, and all else one at a time.
 * It stops at the first call that has to wait. A batch that is `resumed` may have been partly run before.
 */
export async function runBatch(
  executor: Executor,
  plan: ToolPlan,
  proposals: readonly Proposed[],
  resumed: boolean,
): Promise<Wait | undefined> {
  const ids = proposals.map(({ operationId }) => operationId);
  const receipts = resumed ? await findReceipts(executor.store, ids) : undefined;
  // Each read listens for the turn's abort, and Node takes more than ten listeners for a leak.
  setMaxListeners(2 * MAX_CALLS_PER_BATCH, executor.signal);
  const reads: Promise<unknown>[] = [];
  try {
    for (const [position, proposal] of proposals.entries()) {
      const receipt = receipts?.get(proposal.operationId);
      const next = await (receipt ? recall(executor, plan, receipt) : permit(executor, plan, proposal, resumed));
      if (next === undefined) continue;
      if ('for' in next) return next;
      if ('reason' in next) {
        const later = proposals.slice(position + 1).filter(({ operationId }) => !receipts?.has(operationId));
        return await askAbout(executor, plan, next, later);
      }

      const context = { ...executor.context, operationId: proposal.operationId, approved: next.ask };
      if (next.tool.effect === 'read' && !next.call.lock(context)) {
        const read = execute(executor, next, context);
        // Its failure is raised below, once its neighbours have ended.
        read.catch(() => {});
        reads.push(read);
        continue;
      }
      await Promise.all(reads);
      const wait = await execute(executor, next, context);
      if (wait) return wait;
    }
    return undefined;
  } finally {
    await Promise.allSettled(reads);
    await Promise.all(reads);
  }
}

async function authorizeNow(executor: Executor, plan: ToolPlan, proposal: Proposal): Promise<Authorized | Refusal> {
  const ruled = await authorize(plan, executor.hooks.deciders('PreToolUse'), proposal);
  return 'advice' in ruled ? ruled : tightened(ruled, executor.stricterRuling(ruled.tool));
}

/** Authorizes a call, and looks up its approval. Gives an `AskedCall` if it has none yet, and nothing if it is refused. */
async function permit(
  executor: Executor,
  plan: ToolPlan,
  proposal: Proposed,
  resumed: boolean,
): Promise<Authorized | AskedCall | undefined> {
  const { redact, report } = executor;
  const { operationId, name, input, index } = proposal;
  const refuse = (
    call: Pick<Report, 'operationId' | 'tool' | 'args'>,
    { status, rule, advice, block }: Refusal,
  ): undefined => void report({ ...call, status, rule, result: failed(redact(advice)), block });

  const ruled = index < MAX_CALLS_PER_BATCH ? await authorizeNow(executor, plan, proposal) : TOO_MANY;
  if ('advice' in ruled) return refuse({ operationId, tool: name, args: input }, ruled);
  const call = { operationId, tool: ruled.tool.name, args: ruled.call.args };
  if (ruled.tool.effect !== 'read' && executor.isShadow()) return refuse(call, IN_SHADOW);
  if (ruled.tool.effect !== 'read' && (await isInDoubt(executor, resumed && ruled.tool.repeatable)))
    return refuse(call, IN_DOUBT);

  // A refusal stands even if, on resuming, no rule or hook asks any longer.
  const approval = ruled.ask || resumed ? await findApproval(executor, call) : undefined;
  if (approval && !approval.isAllowed) {
    const why = approval.by ? `denied by ${approval.by.id}` : 'nobody decided in time';
    // A reviewer's words are for this asker's turns only.
    const result = { ...failed(redact(denialText(approval))), ...(approval.reason && { perPrincipal: true as const }) };
    return void report({ ...call, status: 'denied', rule: `${ruled.rule}, ${why}`, result });
  }
  const isNewEffect = ruled.tool.effect !== 'read' && !(resumed && ruled.tool.pends);
  const advice = isNewEffect ? await executor.whyHoldBack() : undefined;
  if (advice) return refuse(call, { status: 'denied', rule: HELD_BACK, advice });
  if (approval) return { ...ruled, rule: `${ruled.rule}, allowed by ${approval.by?.id}` };
  return ruled.ask ? { ...call, reason: ruled.rule } : ruled;
}

async function findApproval({ store, context }: Executor, call: ExactCall): Promise<Approval | undefined> {
  const { sessionId, turnId } = context.scope;
  return approvalOf(call, await listReviews(store, { sessionId, turnId, decided: true }));
}

/**
 * Asks about a call, and about as many of the `later` ones that need approval as can share its request. Those are only
 * looked at: each is authorized again when its place in the batch comes. A terminal asks about one call at a time.
 */
async function askAbout(executor: Executor, plan: ToolPlan, first: AskedCall, later: Proposed[]): Promise<Wait> {
  const isAtTerminal = plan.mode === 'IPC' || plan.mode === 'REPL';
  const more: AskedCall[] = [];
  for (const proposal of isAtTerminal ? [] : later.filter(({ index }) => index < MAX_CALLS_PER_BATCH)) {
    const ruled = await authorizeNow(executor, plan, proposal);
    if ('advice' in ruled || !ruled.ask || (ruled.tool.effect !== 'read' && executor.isShadow())) continue;
    const call = { operationId: proposal.operationId, tool: ruled.tool.name, args: ruled.call.args };
    if (await findApproval(executor, call)) continue;
    if (!canShareRequest([first, ...more, call])) break;
    more.push({ ...call, reason: ruled.rule });
  }
  for (const { reason, ...call } of [first, ...more]) executor.report({ ...call, status: 'waiting', rule: reason });
  return { for: 'review', ...requestFor(first, more) };
}

/** The receipt's fence checks this too, but not for a tool that needs no receipt, such as one that delegates. */
async function isInDoubt({ store, lease }: Executor, mayAwaitChildren = false): Promise<boolean> {
  if (!mayAwaitChildren && (await preparedCalls(store, { parentId: lease.sessionId })).length > 0) return true;
  const open = await listReviews(store, { decided: false, sessionId: lease.sessionId });
  return open.some(({ item }) => item.subject.kind === 'effect');
}

/** A call that has a receipt is never run again. */
async function recall(executor: Executor, plan: ToolPlan, receipt: Receipt): Promise<Wait | undefined> {
  const { call } = receipt;
  const finish = (status: ToolStatus, rule: string, result: ToolResult): undefined =>
    void executor.report({ ...call, status, rule, result });

  switch (receipt.state) {
    case 'committed': {
      const { effect, dataClass } =
        plan.entries.get(call.tool)?.tool ?? ({ effect: 'admin', dataClass: 'personal' } as const);
      const used = await afterUse(executor, { ...call, effect, dataClass }, receipt.result);
      return void executor.report({ ...call, rule: 'its receipt', ...used });
    }
    case 'happened':
      return finish(
        'ok',
        'settled by a person',
        said('A reviewer confirmed that this call took effect. Its output was lost.'),
      );
    case 'did_not_happen':
      return finish(
        'error',
        'settled by a person',
        failed('A reviewer confirmed that this call did not take effect. You may make it again.'),
      );
    case 'prepared': {
      const review = await findReview(executor.store, effectReviewId(call.operationId));
      if (!review || review.expiresAt) return doubt(executor, call, 'its receipt');
      return finish('uncertain', 'nobody settled it in time', failed(UNKNOWN_OUTCOME));
    }
  }
}

export const UNKNOWN_OUTCOME = 'It is not known whether this call took effect. Do not repeat it. Tell the person so.';

function doubt({ report }: Executor, call: ExactCall, rule: string): Wait {
  report({ ...call, status: 'uncertain', rule });
  return { for: 'review', id: effectReviewId(call.operationId), subject: { kind: 'effect', ...call } };
}

async function execute(executor: Executor, authorized: Authorized, context: ToolContext): Promise<Wait | undefined> {
  const { tool, call, rule } = authorized;
  const exact = { operationId: context.operationId, tool: tool.name, args: call.args };
  executor.started(tool.name);
  try {
    const outcome = await dispatch(executor, authorized, context);
    executor.signal.throwIfAborted();
    if (outcome === 'uncertain') return doubt(executor, exact, rule);
    const used = await afterUse(executor, useOf(context.operationId, tool, call.args), outcome);
    executor.report({ ...exact, rule, ...used });
    return undefined;
  } catch (error) {
    if (error instanceof ToolPending) return { for: 'children' };
    throw error;
  }
}

/** `PostToolUse`. Hooks see the whole result, so that what they would withhold cannot be read on to. */
async function afterUse(
  { hooks, redact, results }: Executor,
  use: ToolUse,
  result: ToolResult,
): Promise<Pick<Report, 'status' | 'result' | 'block'>> {
  const added: string[] = [];
  for (const hook of hooks.deciders('PostToolUse')) {
    const decision = await hook.decide({ ...use, result: { text: textOf(result.content), isError: result.isError } });
    if (decision?.action === 'add_context') added.push(redact(decision.text));
    if (decision?.action === 'withhold' || decision?.action === 'failed') {
      const reason = decision.action === 'withhold' ? redact(decision.reason ?? '') : '';
      return {
        status: 'error',
        result: failed(`The call was made, but its result is withheld from you. Do not repeat it. ${reason}`.trim()),
        block: { what: 'result', source: hook.source, reason: decision.reason },
      };
    }
  }
  const short = await shorten(result, results);
  const content = [...short.content, ...added.map(textPart)];
  return { status: short.isError ? 'error' : 'ok', result: { ...short, content } };
}
