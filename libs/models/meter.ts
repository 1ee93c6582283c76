import type { ModelRole } from '../store/records.js';
import type { Model, Usage } from './model.js';
import { tokensOfRequest } from './tokens.js';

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
 * Every call to a model passes here. It reserves the most that the call can cost, runs it with the output that the
 * budget pays for, and settles. It rejects with a `BudgetError`, before the call, when that is too little.
 */
export type Meter = <Reply extends { usage: Usage }>(
  call: MeteredCall,
  signal: AbortSignal,
  run: (maxOutputTokens: number) => Promise<Reply>,
) => Promise<Reply>;

export class BudgetError extends Error {
  override readonly name = 'BudgetError';
}

export function metered(model: Model, role: ModelRole, meter: Meter): Model {
  const { name, info, price } = model;
  return {
    ...model,
    complete(request, signal) {
      const maxOutputTokens = Math.min(info.maxOutputTokens, request.maxOutputTokens ?? Number.POSITIVE_INFINITY);
      const call = { role, model: name, price, inputTokens: tokensOfRequest(request), maxOutputTokens };
      return meter(call, signal, (granted) => model.complete({ ...request, maxOutputTokens: granted }, signal));
    },
  };
}
