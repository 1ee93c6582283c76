import { z } from 'zod';
import { ModelError, type ModelErrorKind } from './model.js';

const lenient = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);

/** Servers written with pydantic list what they refuse. Each entry also repeats the input, which is left out here. */
const Violations = z
  .array(z.object({ loc: z.array(z.union([z.string(), z.number()])), msg: z.string() }))
  .transform((violations) => violations.map(({ loc, msg }) => `${loc.join('.')}: ${msg}`).join('; '));
const Detail = z.union([z.string(), Violations]);

/** The fields in which the providers and the common local servers describe an error. */
const Fault = z.object({
  message: lenient(z.union([z.string(), z.object({ detail: Detail }).transform(({ detail }) => detail)])),
  detail: lenient(Detail),
  type: lenient(z.string()),
  code: lenient(z.union([z.string(), z.number()])),
  param: lenient(z.string()),
  details: lenient(z.object({ error_code: z.string() })),
  /** OpenRouter passes on here what the provider behind it said. */
  metadata: lenient(z.object({ raw: z.string() })),
});
const Worded = z.union([Fault, z.string().transform((message) => Fault.parse({ message }))]);
const Wrapped = z.object({ error: Fault }).transform(({ error }) => error);
const Described = z.union([
  Wrapped,
  z.tuple([Wrapped], z.unknown()).transform(([fault]) => fault),
  Fault.extend({ error: z.string() }).transform((fault) => ({ ...fault, message: fault.message ?? fault.error })),
  Worded,
]);

/** These come with the same statuses as passing faults do, but waiting does not help. 1113 is Z.ai's, and a budget LiteLLM's. */
const BILLING_CODE = /billing|spend_limit|insufficient_quota|blocked_api_access|budget_exceeded|\b1113\b/;
const BILLING_TEXT =
  /credit balance|insufficient (balance|credits)|specified API usage limits|credits are depleted|spending cap|key limit exceeded|budget has been exceeded/i;
/** Gemini refuses a key with 400. */
const BAD_KEY = /API key (not valid|expired)|pass a valid API key/i;
const OVERFLOW =
  /context[_ ](length|window|size|limit)|(prompt|input)[_ ](is[_ ])?too[_ ]long|prompt exceeds max|request_too_large|input token count.{0,30}exceeds|maximum (model|prompt) length|reduce the length of the messages/i;
/** Groq's refusal of a limit on output mentions the context window, and local servers answer some refusals with 500. */
const BAD_REQUEST =
  /tokens` must be less than or equal to|schema conversion failed|failed to parse grammar|think value|roles must alternate|requires --jinja/i;
/** Groq answers 400 when its model has written a broken call or broken JSON. Another try may succeed. */
const BAD_GENERATION = /tool_use_failed|json_validate_failed|output_parse_failed/;

/** Azure's content filter answers 400, and OpenRouter's moderation 403. */
const FILTERED = /content management policy|input was flagged/i;

/** The provider's filter has refused what a prompt says. Nothing is wrong with the key or the request's form. */
export class FilteredPrompt extends ModelError {}

/** An error inside a stream has no status of its own. */
const STATUS_BY_CODE: [RegExp, number][] = [
  [/authentication|permission|invalid_api_key/, 401],
  [/rate_limit/, 429],
  [/invalid_|not_found/, 400],
];

function kindOf(status: number | undefined, codes: string, message: string): ModelErrorKind {
  if (status === 402 || BILLING_CODE.test(codes) || BILLING_TEXT.test(message)) return 'billing';
  if (status === 401 || status === 403 || BAD_KEY.test(message)) return 'auth';
  if (status === 429) return 'rate_limit';
  if (BAD_GENERATION.test(codes)) return 'bad_reply';
  if (BAD_REQUEST.test(message)) return 'invalid_request';
  if (status === 413 || OVERFLOW.test(`${codes} ${message}`)) return 'context_overflow';
  if (status === undefined || status === 408 || status === 409 || status >= 500) return 'overloaded';
  return 'invalid_request';
}

/** Gemini names the wait only in its message. */
function retryAfterMsOf(headers: Headers | undefined, message: string): number | undefined {
  const exact = headers?.get('retry-after-ms');
  const after = headers?.get('retry-after');
  const seconds = after ?? /retry in ([\d.]+)s/.exec(message)?.[1];
  const waits = [exact && Number(exact), seconds && Number(seconds) * 1000, after && Date.parse(after) - Date.now()];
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
  const fault = Described.safeParse(error).data;
  const { type, code, details, param, metadata } = fault ?? {};
  const said = fault?.message ?? fault?.detail ?? fallback ?? 'no details';
  const message = [said, param && !said.includes(param) && `(${param})`, metadata?.raw].filter(Boolean).join(' ');
  const codes = [type, code, details?.error_code].filter(Boolean).join(' ');
  const impliedStatus = /^[45]\d\d$/.test(String(code))
    ? Number(code)
    : STATUS_BY_CODE.find(([pattern]) => pattern.test(codes))?.[1];
  const label = [status ? `HTTP ${status}` : 'error in the reply', codes].filter(Boolean).join(' ');
  if (FILTERED.test(message)) return new FilteredPrompt('invalid_request', `${label}: ${message}`);
  const kind = kindOf(status ?? impliedStatus, codes, message);
  return new ModelError(kind, `${label}: ${message}`, retryAfterMsOf(headers, message));
}
