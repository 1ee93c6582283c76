import type { ModelRole } from '../store/records.js';
import { type Metering, type Model, ModelError, type Usage } from './model.js';
import { Silence } from './retry.js';
import { tokensOfBytes, tokensOfRequest } from './tokens.js';

export interface MeteredCall {
  role: ModelRole;
  model: string;
  price?: Model['price'];
  /** An estimate. */
  inputTokens: number;
  maxOutputTokens: number;
  /** The judge may be asked after this call, which must therefore leave the judge's share. */
  precedesJudge?: true;
}

/**
 * Every try of a call to a model passes here. It reserves the most that the call can cost, runs it with the output that the
 * budget pays for, and settles. It rejects with a `BudgetError`, before the call, when that is too little.
 */
export type Meter = <Reply extends { usage: Usage }>(
  call: MeteredCall,
  signal: AbortSignal,
  run: (metering: Metering) => Promise<Reply>,
) => Promise<Reply>;

export class BudgetError extends Error {
  override readonly name = 'BudgetError';
}

/** What a try that did not finish has used: the counts that had arrived, and estimates for the rest. */
export function usageSoFar(call: MeteredCall, { arrived, maxOutputTokens = call.maxOutputTokens }: Metering): Usage {
  const { inputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens = 0, usd } = arrived?.usage ?? {};
  const isInputCounted = inputTokens + cacheReadTokens + cacheWriteTokens > 0;
  return {
    inputTokens: isInputCounted ? inputTokens : call.inputTokens,
    cacheReadTokens,
    cacheWriteTokens,
    outputTokens: Math.max(outputTokens, Math.min(tokensOfBytes(arrived?.textBytes ?? 0), maxOutputTokens)),
    usd,
  };
}

/** Whether the provider had set to work on a try that failed. It bills nothing for a request that it refuses or never gets. */
export function isBilled(error: unknown, { arrived }: Metering): boolean {
  if (error instanceof Silence) return true;
  if (!arrived) return false;
  // A refusal can come inside the stream too, after the events that open it.
  const brokeOff = error instanceof ModelError && (error.kind === 'unreachable' || error.kind === 'bad_reply');
  return brokeOff || arrived.usage !== undefined || arrived.textBytes > 0;
}

export function metered(model: Model, role: ModelRole, meter: Meter): Model {
  const { name, info, price } = model;
  return {
    ...model,
    complete(request, signal) {
      const maxOutputTokens = Math.min(info.maxOutputTokens, request.maxOutputTokens ?? Number.POSITIVE_INFINITY);
      const call = { role, model: name, price, inputTokens: tokensOfRequest(request), maxOutputTokens };
      return model.complete(request, signal, (run) => meter(call, signal, run));
    },
  };
}
