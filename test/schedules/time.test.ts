import fc from 'fast-check';
import { expect, test } from 'vitest';
import { zoneName } from '../../libs/config/schedules-schema.js';
import { readTiming } from '../../libs/config/timing.js';
import { firstRun, localTime, runAfter } from '../../libs/schedules/time.js';

const NEW_YORK = 'America/New_York';
const DAY_MS = 86_400_000;

function runs(timing, zone, from, count) {
  const all = [firstRun({ timing, zone }, new Date(from))];
  while (all.length < count) all.push(runAfter({ timing, zone }, all.at(-1), all.at(-1)));
  return all;
}
const inUtc = (dates) => dates.map((date) => date.toISOString().slice(5, 16));

test.for([
  ['9:00', '2030-01-30T23:00Z', '2030-01-31T00:00Z'],
  ['09:00', '2030-01-31T00:00Z', '2030-02-01T00:00Z'],
  ['2030-06-01 09:00', '2030-01-31T00:00Z', '2030-06-01T00:00Z'],
  ['2030-06-01t09:00z', '2030-01-31T00:00Z', '2030-06-01T09:00Z'],
  ['2030-06-01T09:00:00-05:00', '2030-01-31T00:00Z', '2030-06-01T14:00Z'],
])('in Tokyo, "%s" asked at %s means %s', ([at, now, expected]) => {
  expect(firstRun({ timing: readTiming({ at }), zone: 'Asia/Tokyo' }, new Date(now))).toEqual(new Date(expected));
});

test.for([
  ['30 2 * * *', '2027-03-13', ['03-13T07:30', '03-14T07:30', '03-15T06:30']],
  ['30 1 * * *', '2027-03-13', ['03-13T06:30', '03-14T06:30', '03-15T05:30']],
  ['30 2 * * *', '2027-11-06', ['11-06T06:30', '11-07T07:30', '11-08T07:30']],
  ['30 1 * * *', '2027-11-06', ['11-06T05:30', '11-07T05:30', '11-08T06:30']],
  ['30 * * * *', '2027-11-07T05:00Z', ['11-07T05:30', '11-07T06:30', '11-07T07:30']],
  ['30 * * * *', '2027-03-14T06:00Z', ['03-14T06:30', '03-14T07:30', '03-14T08:30']],
])('in New York, "%s" from %s keeps its count across the clock change', ([cron, from, expected]) => {
  expect(inUtc(runs({ cron }, NEW_YORK, from, 3))).toEqual(expected);
});

test('a run that starts late, in the hour that comes twice, is not followed by another that day', () => {
  const next = runAfter(
    { timing: { cron: '30 1 * * *' }, zone: NEW_YORK },
    new Date('2027-11-07T05:30Z'),
    new Date('2027-11-07T06:10Z'),
  );
  expect(localTime(next, NEW_YORK)).toBe('Mon 2027-11-08 01:30 (America/New_York)');
});

test('a daily schedule runs once on each day around a clock change, at any time of night', () => {
  const change = fc.constantFrom(
    [NEW_YORK, '2027-03-14'],
    [NEW_YORK, '2027-11-07'],
    ['Europe/Berlin', '2027-10-31'],
    ['Australia/Lord_Howe', '2027-10-03'],
    ['Australia/Lord_Howe', '2027-04-04'],
    ['America/Santiago', '2027-09-05'],
    ['America/Santiago', '2027-04-04'],
  );
  fc.assert(
    fc.property(change, fc.constantFrom(23, 0, 1, 2, 3), fc.nat(59), ([zone, day], hour, minute) => {
      const days = runs({ cron: `${minute} ${hour} * * *` }, zone, Date.parse(day) - 3 * DAY_MS, 6).map((at) =>
        Date.parse(localTime(at, zone).split(' ')[1]),
      );
      expect(days).toEqual(days.map((_, index) => days[0] + index * DAY_MS));
    }),
    { seed: 7, numRuns: 100 },
  );
});

test('an interval keeps its phase, however late a run is', () => {
  const calendar = { timing: readTiming({ every: '1h' }), zone: 'UTC' };
  expect(inUtc([runAfter(calendar, new Date('2030-01-01T09:10Z'), new Date('2030-01-03T12:45Z'))])).toEqual([
    '01-03T13:10',
  ]);
});

test.for([
  [{}, /exactly one/],
  [{ at: '09:00', every: '1h' }, /exactly one/],
  [{ at: '9am' }, /24-hour/],
  [{ at: '2030-02-30 09:00' }, /Not a time/],
  [{ every: '10' }, /unit is missing/],
  [{ every: '4m' }, /at least 5 minutes/],
  [{ cron: '0,2 9 * * *' }, /at least 5 minutes/],
  [{ cron: '*/7 * * * *' }, /at least 5 minutes/],
  [{ cron: '1,59 0,23 * * *' }, /at least 5 minutes/],
  [{ cron: '* * * * * *' }, /five fields/],
  [{ cron: 'H 9 * * *' }, /five fields/],
  [{ cron: '0 25 * * *' }, /25.*five fields/],
  [{ cron: '0 0 31 2,4 *' }, /never|five fields/],
])('%j is refused', ([written, why]) => {
  expect(readTiming(written, 300_000).problem).toMatch(why);
});

test.for(['*/5 * * * *', '0 9 * * THU', '0 0 29 2 *', '0 18 L * *', '0 9 * * 1#1'])('"%s" is taken', (cron) => {
  expect(readTiming({ cron }, 300_000)).toEqual({ cron });
  expect(new Set(runs({ cron }, NEW_YORK, '2030-01-01', 3).map(Number)).size).toBe(3);
});

test('a zone is an IANA name in any letter case, and never an abbreviation', () => {
  const read = ['asia/tokyo', 'utc', 'Asia/Kolkata', 'EST', '+09:00', 'Asia/Atlantis'].map(
    (typed) => zoneName.safeParse(typed).data,
  );
  expect(read).toEqual(['Asia/Tokyo', 'UTC', 'Asia/Kolkata', undefined, undefined, undefined]);
});
