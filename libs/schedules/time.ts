import { CronExpressionParser } from 'cron-parser';
import { DateTime } from 'luxon';
import type { Timing } from '../config/config.js';
import { isTimeOfDay, spanOf } from '../config/timing.js';

export interface Calendar {
  timing: Timing;
  zone: string;
}

/** No clock change is longer. */
const LONGEST_CHANGE = { hours: 2 };

/** What the zone's clocks show, held as a time in UTC, where every day has each time once. */
const clockAt = (at: Date, zone: string): DateTime =>
  DateTime.fromJSDate(at, { zone }).setZone('UTC', { keepLocalTime: true });

/** A time that comes twice means the first. One that is skipped moves on by the length of the change. */
function whenClocksShow(clock: DateTime, zone: string): Date {
  const instants = clock.setZone(zone, { keepLocalTime: true }).getPossibleOffsets();
  return new Date(Math.min(...instants.map((each) => each.toMillis())));
}

function nextByCron(cron: string, zone: string, after: Date): Date {
  const from = clockAt(after, zone).minus(LONGEST_CHANGE).toJSDate();
  const clock = CronExpressionParser.parse(cron, { tz: 'UTC', currentDate: from });
  // What runs every hour keeps its pace through a clock change. Anything else is a time of day, and comes once.
  if (clock.fields.hour.values.length === 24) {
    return CronExpressionParser.parse(cron, { tz: zone, currentDate: after }).next().toDate();
  }
  for (;;) {
    const at = whenClocksShow(DateTime.fromJSDate(clock.next().toDate(), { zone: 'UTC' }), zone);
    if (at > after) return at;
  }
}

function onceAt(at: string, zone: string, now: Date): Date {
  if (/T.*[Z+-]/.test(at)) return DateTime.fromISO(at).toJSDate();
  if (!isTimeOfDay(at)) return whenClocksShow(DateTime.fromISO(at, { zone: 'UTC' }), zone);
  const clock = DateTime.fromISO(`${clockAt(now, zone).toISODate()}T${at}`, { zone: 'UTC' });
  const today = whenClocksShow(clock, zone);
  return today > now ? today : whenClocksShow(clock.plus({ days: 1 }), zone);
}

/** Gives nothing for a date that has passed. */
export function firstRun({ timing, zone }: Calendar, now: Date): Date | undefined {
  if (!('at' in timing)) return runAfter({ timing, zone }, now, now);
  const at = onceAt(timing.at, zone, now);
  return at > now ? at : undefined;
}

/** The first run later than `now` in the series to which `last` belongs. */
export function runAfter({ timing, zone }: Calendar, last: Date, now: Date): Date | undefined {
  if ('at' in timing) return undefined;
  if ('cron' in timing) return nextByCron(timing.cron, zone, now);
  const steps = Math.floor((now.getTime() - last.getTime()) / timing.everyMs) + 1;
  return new Date(last.getTime() + steps * timing.everyMs);
}

export const localTime = (at: Date, zone: string): string =>
  `${DateTime.fromJSDate(at, { zone }).setLocale('en').toFormat('ccc yyyy-MM-dd HH:mm')} (${zone})`;

export function describeTiming(timing: Timing): string {
  if ('at' in timing) return 'once';
  return 'cron' in timing ? `cron ${timing.cron}` : `every ${spanOf(timing.everyMs)}`;
}
