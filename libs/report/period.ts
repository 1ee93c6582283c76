import { DateTime } from 'luxon';
import { OperatorError } from '../core/errors.js';

export const STEPS = ['day', 'week', 'month'] as const;
export type Step = (typeof STEPS)[number];

export const DEFAULT_DAYS = 7;
export const MAX_DAYS = 3660;

/** Dates are written as `2030-01-31`, and both ends count. */
export interface PeriodRequest {
  since?: string;
  until?: string;
  days?: number;
  by?: Step;
}

export interface Period {
  since: string;
  until: string;
  by: Step;
  from: Date;
  before: Date;
  /** The first may begin in the middle of its week or month. Weeks begin on Monday. */
  steps: { since: string; from: Date }[];
}

const dateOf = (at: DateTime): string => at.toISODate() ?? '';

function dayOf(name: string, date: string, zone: string): DateTime {
  const day = DateTime.fromISO(date, { zone });
  if (/^[12]\d{3}-\d\d-\d\d$/.test(date) && day.isValid) return day;
  throw new OperatorError(`For ${name}, give a date such as 2030-01-31, and not ${JSON.stringify(date)}.`);
}

function endsOf({ since, until, days }: PeriodRequest, zone: string): [DateTime, DateTime] {
  if (days !== undefined && !(Number.isInteger(days) && days >= 1 && days <= MAX_DAYS))
    throw new OperatorError(`For days, give a whole number from 1 to ${MAX_DAYS}.`);
  if (since !== undefined && days !== undefined) throw new OperatorError('Give either since or days, and not both.');
  const last = until === undefined ? DateTime.now().setZone(zone) : dayOf('until', until, zone);
  const first = since === undefined ? last.minus({ days: (days ?? DEFAULT_DAYS) - 1 }) : dayOf('since', since, zone);
  return [first.startOf('day'), last.startOf('day')];
}

/** Whole days of this time zone. Throws an `OperatorError` if the request names no such period. */
export function periodOf(request: PeriodRequest, zone: string): Period {
  const [first, last] = endsOf(request, zone);
  const [since, until] = [dateOf(first), dateOf(last)];
  const days = Math.round(last.diff(first, 'days').days) + 1;
  if (days < 1) throw new OperatorError(`The period would begin on ${since}, after its end on ${until}.`);
  if (days > MAX_DAYS) throw new OperatorError(`The period has ${days} days, and the limit is ${MAX_DAYS}.`);

  const by = request.by ?? (days <= 31 ? 'day' : days <= 183 ? 'week' : 'month');
  const steps: Period['steps'] = [];
  for (let at = first; at <= last; at = at.plus({ [by]: 1 }).startOf(by))
    steps.push({ since: dateOf(at), from: at.toJSDate() });
  return { since, until, by, from: first.toJSDate(), before: last.plus({ days: 1 }).startOf('day').toJSDate(), steps };
}
