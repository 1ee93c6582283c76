import type { SessionLease } from '../core/lease.js';
import { LeaseLost } from '../core/lease.js';
import type { Log } from '../core/log.js';
import { textPart } from '../core/messages.js';
import type { Principal } from '../core/principal.js';
import { principalKey } from '../core/principal.js';
import type { Redact } from '../core/secrets.js';
import { backoffMs, pause, TimeoutError, withDeadline } from '../core/time.js';
import { commitReceipt, prepareReceipt } from '../store/receipts.js';
import type { Store } from '../store/store.js';
import { isDatabaseUnavailable } from '../store/unavailable.js';
import type { Authorized } from './authorize.js';
import { takeLock } from './locks.js';
import type { Ruling } from './policy.js';
import { failed, type Tool, type ToolContext, ToolFailure, ToolPending, type ToolResult } from './tool.js';

/** What it takes to run a call that has been authorized. */
export interface Dispatcher {
  store: Store;
  lease: SessionLease;
  /** Throws if the lease has run out, as it may have while this process was paused. */
  assertLive(): void;
  /** On whose behalf its effects are recorded. */
  principal: Principal;
  /** The latest /stop or /new that has been read. No effect begins while there is a later one. */
  seenInterrupt(): number;
  /** Reads the latest /stop and /new, and throws `Interrupted` if one of them ends this turn. */
  checkInterrupts(): Promise<void>;
  timeLeftMs(): number;
  /** Only reads may run. */
  isShadow(): boolean;
  /** Today's ruling on a tool, if the config has made it stricter than that of the plan. */
  stricterRuling(tool: Tool): Ruling | undefined;
  /** Gives what to tell the model if this tool cannot be called now, or throws `Parked`. */
  beforeCall?(tool: Tool): Promise<string | undefined>;
  redact: Redact;
  log: Log;
  signal: AbortSignal;
}

/** How long an aborted tool has to say what came of its call. */
const GRACE_MS = 1000;

const BUSY = 'Another conversation kept what this call needs for too long, so it was not run. Try again later.';
const OUT_OF_TIME = 'There is no time left for tools in this turn, so it was not run. Answer with what you have.';
export const WITHDRAWN =
  'Your rights changed just before this call, so it was not run. Make it again if it is still wanted.';
export const BLOCKED =
  'An earlier action in this conversation has an unknown outcome. No other may run until a reviewer settles it. Tell the person so.';

/** Takes the call's lock, writes its receipt, and runs it with a deadline. It throws `Parked` while the lock is taken. */
export async function dispatch(
  dispatcher: Dispatcher,
  authorized: Authorized,
  context: ToolContext,
): Promise<ToolResult | 'uncertain'> {
  const { store, lease } = dispatcher;
  const { tool, call } = authorized;
  const refusal = await dispatcher.beforeCall?.(tool);
  if (refusal) return failed(dispatcher.redact(refusal));
  const lock = call.lock(context);
  const unlock = lock && (await takeLock(store, lease, lock));
  if (lock && !unlock) return failed(BUSY);
  try {
    if (dispatcher.timeLeftMs() <= 0) return failed(OUT_OF_TIME);
    const needsReceipt = tool.effect !== 'read' && !tool.repeatable;
    return await (needsReceipt ? runOnce : runRepeatable)(dispatcher, authorized, context);
  } finally {
    await unlock?.();
  }
}

async function runRepeatable(
  dispatcher: Dispatcher,
  authorized: Authorized,
  context: ToolContext,
): Promise<ToolResult> {
  const result = await run(dispatcher, authorized, context).catch((err: unknown) => {
    dispatcher.signal.throwIfAborted();
    // Told to try again, a model would start the same sub-agents a second time.
    if (err instanceof ToolPending || (authorized.tool.pends && isDatabaseUnavailable(err))) throw err;
    if (err instanceof TimeoutError) return failed('The call timed out. Ask for less at once, or try another way.');
    dispatcher.log.warn({ err, tool: authorized.tool.name }, 'A tool failed');
    return failed('The tool failed. Try once more, or try another way.');
  });
  return labelled(dispatcher, authorized, result);
}

async function runOnce(
  dispatcher: Dispatcher,
  authorized: Authorized,
  context: ToolContext,
): Promise<ToolResult | 'uncertain'> {
  const { store, lease, log, signal } = dispatcher;
  const { operationId } = context;
  const tool = authorized.tool.name;
  signal.throwIfAborted();
  const fence = { seenInterrupt: dispatcher.seenInterrupt(), principal: principalKey(dispatcher.principal) };
  const receipt = await prepareReceipt(store, lease, fence, { operationId, tool, args: authorized.call.args });
  if (receipt === 'interrupted') {
    await dispatcher.checkInterrupts();
    return runOnce(dispatcher, authorized, context);
  }
  if (receipt === 'blocked') return failed(BLOCKED);

  dispatcher.assertLive();
  const outcome = signal.aborted
    ? failed('The turn was interrupted before this call began, so it was not run.')
    : await run(dispatcher, authorized, context).catch((err: unknown) => {
        log.warn({ err, tool, operationId }, 'The outcome of an effect is unknown');
      });
  if (!outcome) return 'uncertain';
  const result = labelled(dispatcher, authorized, outcome);
  await record(dispatcher, operationId, result);
  return result;
}

/** A result that is not recorded costs a person's time, so a database that is restarting is waited for. */
async function record(
  { store, lease, assertLive }: Dispatcher,
  operationId: string,
  result: ToolResult,
): Promise<void> {
  for (let failures = 1; ; failures++) {
    try {
      return await commitReceipt(store, lease, operationId, result);
    } catch (error) {
      if (error instanceof LeaseLost || failures === 10) throw error;
      await pause(backoffMs(failures, 100, 1000));
      assertLive();
    }
  }
}

/** Whether a reload has taken away the right to make a call since it was authorized. */
export function isWithdrawn(
  rights: Pick<Dispatcher, 'isShadow' | 'stricterRuling'>,
  tool: Tool,
  approved: boolean,
): boolean {
  const verdict = rights.stricterRuling(tool)?.verdict;
  return verdict === 'deny' || (verdict === 'ask' && !approved) || (tool.effect !== 'read' && rights.isShadow());
}

/** Rejects unless the tool knows what came of the call. */
async function run(dispatcher: Dispatcher, { tool, call, ask }: Authorized, context: ToolContext): Promise<ToolResult> {
  // The call may have waited for its neighbours, its lock and its receipt. Nothing is awaited between this and its start.
  if (isWithdrawn(dispatcher, tool, ask)) return failed(WITHDRAWN);
  const { signal, timeLeftMs } = dispatcher;
  const timeoutMs = Math.min(tool.timeoutMs, timeLeftMs());
  return withDeadline({ timeoutMs, signal, graceMs: GRACE_MS }, async (deadline) => {
    try {
      return await call.run(context, deadline);
    } catch (error) {
      if (error instanceof ToolFailure) return failed(error.message);
      // A tool reports an abort in its own way, which would hide that it was a timeout.
      deadline.throwIfAborted();
      throw error;
    }
  });
}

/** Takes the secrets out, and marks what is private, before a result is stored or seen. */
function labelled({ redact }: Dispatcher, { tool }: Authorized, result: ToolResult): ToolResult {
  const content = result.content.map((part) => (part.type === 'text' ? textPart(redact(part.text)) : part));
  return {
    ...result,
    content,
    ...(tool.dataClass === 'personal' && { personal: true }),
    ...(tool.perPrincipal && { perPrincipal: true }),
  };
}
