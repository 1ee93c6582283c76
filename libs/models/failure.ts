import { z } from 'zod';
import { ModelError, type ModelErrorKind } from './model.js';

const lenient = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);

/** The fields in which the providers and the common local servers describe an error. */
const Fault = z.object({
  message: lenient(z.string()),
  type: lenient(z.string()),
  code: lenient(z.union([z.string(), z.number()])),
  details: lenient(z.object({ error_code: z.string() })),
});
const Described = z.union([
  z.object({ error: Fault }).transform(({ error }) => error),
  z.object({ error: z.string() }).transform(({ error }) => Fault.parse({ message: error })),
  Fault,
]);

/** These come with the same statuses as passing faults do, but waiting does not help. 1113 is Z.ai's. */
const BILLING_CODE = /billing|spend_limit|insufficient_quota|\b1113\b/;
const BILLING_TEXT = /credit balance|insufficient (balance|credits)|specified API usage limits/i;
const OVERFLOW =
  /context[_ ](length|window|size|limit)|prompt[_ ](is[_ ])?too[_ ]long|prompt exceeds max|input is too long|request_too_large/i;

/** An error inside a stream has no status of its own. */
const STATUS_BY_CODE: [RegExp, number][] = [
  [/authentication|permission|invalid_api_key/, 401],
  [/rate_limit/, 429],
  [/invalid_|not_found/, 400],
];

function kindOf(status: number | undefined, codes: string, message: string): ModelErrorKind {
  if (status === 402 || BILLING_CODE.test(codes) || BILLING_TEXT.test(message)) return 'billing';
  if (status === 401 || status === 403) return 'auth';
  if (status === 429) return 'rate_limit';
  if (status === 413 || OVERFLOW.test(`${codes} ${message}`)) return 'context_overflow';
  if (status === undefined || status === 408 || status === 409 || status >= 500) return 'overloaded';
  return 'invalid_request';
}

function retryAfterMsOf(headers: Headers | undefined): number | undefined {
  const exact = headers?.get('retry-after-ms');
  const after = headers?.get('retry-after');
  const waits = [exact && Number(exact), after && Number(after) * 1000, after && Date.parse(after) - Date.now()];
  const ms = waits.find((wait) => typeof wait === 'number' && Number.isFinite(wait));
  return typeof ms === 'number' ? Math.max(0, ms) : undefined;
}

export interface ProviderFault {
  /** The error's JSON, with or without an `error` wrapper. */
  error: unknown;
  status?: number;
  headers?: Headers;
  /** Stands in when the JSON has no message. */
  message?: string;
}

/** Classifies what a provider reported, in an HTTP error or inside a stream. */
export function providerError({ error, status, headers, message: fallback }: ProviderFault): ModelError {
  const { type, code, details, message = fallback ?? 'no details' } = Described.safeParse(error).data ?? {};
  const codes = [type, code, details?.error_code].filter(Boolean).join(' ');
  const impliedStatus = /^[45]\d\d$/.test(String(code))
    ? Number(code)
    : STATUS_BY_CODE.find(([pattern]) => pattern.test(codes))?.[1];
  const label = [status ? `HTTP ${status}` : 'error in the reply', codes].filter(Boolean).join(' ');
  const kind = kindOf(status ?? impliedStatus, codes, message);
  return new ModelError(kind, `${label}: ${message}`, retryAfterMsOf(headers));
}
