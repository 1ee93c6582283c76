import { derivedId } from '../core/ids.js';
import type { Json } from '../core/json.js';
import { textOf, textPart } from '../core/messages.js';
import type { ToolUse } from '../hooks/events.js';
import type { Hooks } from '../hooks/hooks.js';
import { findReceipts, type Receipt } from '../store/receipts.js';
import type { ExactCall, ToolRequest, ToolStatus, UncertainEffect } from '../store/records.js';
import { findReview } from '../store/reviews.js';
import { type Authorized, authorize, type Proposal, useOf } from './authorize.js';
import { type Dispatcher, dispatch } from './dispatch.js';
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
}

export interface Executor extends Dispatcher {
  hooks: Hooks;
  context: Omit<ToolContext, 'operationId' | 'approved'>;
  started(tool: string): void;
  report(report: Report): void;
}

export const MAX_CALLS_PER_BATCH = 64;

export const effectReviewId = (operationId: string): string => derivedId(operationId, 'effect');

/** Bound to our own operation id and to the final arguments, so that it can allow no other call. */
const approvalId = ({ operationId, tool, args }: ExactCall): string =>
  derivedId(operationId, tool, JSON.stringify(args));

/**
 * Takes each proposal through the pipeline, in order. Neighbouring reads run side by side, and all else one at a time.
 * It stops at the first call that has to wait. A batch that is `resumed` may have been partly run before.
 */
export async function runBatch(
  executor: Executor,
  plan: ToolPlan,
  proposals: readonly Proposal[],
  resumed: boolean,
): Promise<Wait | undefined> {
  const ids = proposals.map(({ operationId }) => operationId);
  const receipts = resumed ? await findReceipts(executor.store, ids) : undefined;
  const reads: Promise<unknown>[] = [];
  try {
    for (const [position, proposal] of proposals.entries()) {
      const receipt = receipts?.get(proposal.operationId);
      const next = await (receipt ? recall(executor, plan, receipt) : clear(executor, plan, proposal, position));
      if (next === undefined) continue;
      if ('for' in next) return next;

      const context = { ...executor.context, operationId: proposal.operationId, approved: next.ask };
      if (next.tool.effect === 'read' && next.call.resources(context).length === 0) {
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

/** Scope, policy, schema, `PreToolUse`, approval. Gives nothing for a call that it has refused. */
async function clear(
  { store, hooks, report }: Executor,
  plan: ToolPlan,
  proposal: Proposal,
  position: number,
): Promise<Authorized | Wait | undefined> {
  const { operationId, name, input } = proposal;
  const ruled =
    position < MAX_CALLS_PER_BATCH
      ? await authorize(plan, hooks.deciders('PreToolUse'), proposal)
      : { status: 'denied' as const, rule: 'batch size', advice: `Make at most ${MAX_CALLS_PER_BATCH} calls at once.` };
  if ('advice' in ruled) {
    report({
      operationId,
      tool: name,
      args: input,
      status: ruled.status,
      rule: ruled.rule,
      result: failed(ruled.advice),
    });
    return undefined;
  }
  if (!ruled.ask) return ruled;

  const call = { operationId, tool: ruled.tool.name, args: ruled.call.args };
  const id = approvalId(call);
  const decision = (await findReview(store, id))?.decision;
  if (!decision) {
    report({ ...call, status: 'waiting', rule: ruled.rule });
    return { for: 'review', id, subject: { kind: 'tool', ...call, reason: ruled.rule } };
  }
  if (decision.action === 'allow') return { ...ruled, rule: `${ruled.rule}, allowed by ${decision.by?.id}` };
  const why = decision.by ? `denied by ${decision.by.id}` : 'nobody decided in time';
  const result = failed('This call was not approved, so it was not run. Do not repeat it. Tell the person.');
  report({ ...call, status: 'denied', rule: `${ruled.rule}, ${why}`, result });
  return undefined;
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
      const result = await afterUse(executor, { ...call, effect, dataClass }, receipt.result);
      return finish(result.isError ? 'error' : 'ok', 'its receipt', result);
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
    const result = await afterUse(executor, useOf(context.operationId, tool, call.args), outcome);
    executor.report({ ...exact, status: result.isError ? 'error' : 'ok', rule, result });
    return undefined;
  } catch (error) {
    if (error instanceof ToolPending) return { for: 'children' };
    throw error;
  }
}

/** `PostToolUse`. */
async function afterUse({ hooks }: Executor, use: ToolUse, result: ToolResult): Promise<ToolResult> {
  const content = [...result.content];
  for (const hook of hooks.deciders('PostToolUse')) {
    const decision = await hook.decide({ ...use, result: { text: textOf(result.content), isError: result.isError } });
    if (decision?.action === 'add_context') content.push(textPart(decision.text));
    if (decision?.action === 'withhold' || decision?.action === 'failed') {
      const reason = decision.action === 'withhold' ? (decision.reason ?? '') : '';
      return failed(`The call was made, but its result is withheld from you. Do not repeat it. ${reason}`.trim());
    }
  }
  return { ...result, content };
}
