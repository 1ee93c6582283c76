import { CronExpressionParser, type CronFieldCollection } from 'cron-parser';
import { DateTime, Duration } from 'luxon';
import { messageOf } from '../core/errors.js';
import type { Timing } from './config.js';
import { durationMs } from './fields.js';

/** A schedule's times as they are written, in the file, on the command line or by a model. */
export interface WrittenTiming {
  at?: string;
  every?: string;
  cron?: string;
}

export interface TimingProblem {
  key?: keyof WrittenTiming;
  problem: string;
}

const MINUTE_MS = 60_000;
const DAY_MINUTES = 24 * 60;
const MAX_CRON_LENGTH = 200;
const AT = /^(\d\d:\d\d(:\d\d)?|\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)$/;
const CRON = 'Write five fields (minute, hour, day, month, weekday), such as "0 9 * * 1-5".';

/** No schedule repeats faster than this, whatever the limits say. */
export const SHORTEST_INTERVAL_MS = MINUTE_MS;

export const isTimeOfDay = (at: string): boolean => !at.includes('T');

export const spanOf = (ms: number): string =>
  Duration.fromMillis(ms, { locale: 'en' })
    .shiftTo('days', 'hours', 'minutes', 'seconds')
    .toHuman({ showZeros: false });

export function readTiming(written: WrittenTiming, minIntervalMs = 0): Timing | TimingProblem {
  const [at, every, cron] = [written.at, written.every, written.cron].map((each) => each?.trim());
  const leastMs = Math.max(minIntervalMs, SHORTEST_INTERVAL_MS);
  if (at && !every && !cron) return readAt(at);
  if (every && !at && !cron) return readEvery(every, leastMs);
  if (cron && !at && !every) return readCron(cron, leastMs);
  return { problem: 'Give exactly one of at, every and cron.' };
}

function readAt(typed: string): Timing | TimingProblem {
  const at = typed
    .toUpperCase()
    .replace(/\s+/, 'T')
    .replace(/(?<=^|T)\d:/, '0$&');
  if (AT.test(at) && DateTime.fromISO(at, { zone: 'UTC' }).isValid) return { at };
  return { key: 'at', problem: 'Not a time. Write it on the 24-hour clock, such as 09:00 or 2030-01-31 09:00.' };
}

function readEvery(typed: string, leastMs: number): Timing | TimingProblem {
  const { data: everyMs, error } = durationMs.safeParse(typed);
  if (everyMs === undefined) return { key: 'every', problem: error.issues.map(({ message }) => message).join(' ') };
  return everyMs < leastMs ? tooOften('every', leastMs) : { everyMs };
}

function readCron(typed: string, leastMs: number): Timing | TimingProblem {
  const parts = typed.split(/\s+/);
  const cron = parts.join(' ');
  // The parser takes H for a random value, which would be another at each reading.
  if (parts.length !== 5 || cron.length > MAX_CRON_LENGTH || /\bH/i.test(cron)) return { key: 'cron', problem: CRON };
  try {
    const expression = CronExpressionParser.parse(cron, { tz: 'UTC' });
    if (!expression.hasNext()) return { key: 'cron', problem: 'No day fits this, so it would never run.' };
    return shortestGapMs(expression.fields) < leastMs ? tooOften('cron', leastMs) : { cron };
  } catch (error) {
    return { key: 'cron', problem: `${messageOf(error)}. ${CRON}` };
  }
}

/** As if it ran every day. */
function shortestGapMs({ hour, minute }: CronFieldCollection): number {
  const times = hour.values.flatMap((hours) => minute.values.map((minutes) => hours * 60 + minutes));
  const tomorrow = Math.min(...times) + DAY_MINUTES;
  return Math.min(...times.map((time, index) => (times[index + 1] ?? tomorrow) - time)) * MINUTE_MS;
}

const tooOften = (key: keyof WrittenTiming, leastMs: number): TimingProblem => ({
  key,
  problem: `Too often. Runs must be at least ${spanOf(leastMs)} apart.`,
});
