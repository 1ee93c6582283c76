import { expect, test } from 'vitest';
import { localDateTime } from '../../libs/core/time.js';

test.for([
  ['UTC', 'Sunday 2026-12-27 20:00 (UTC)'],
  ['Asia/Kathmandu', 'Monday 2026-12-28 01:45 (Asia/Kathmandu)'],
  ['Pacific/Pago_Pago', 'Sunday 2026-12-27 09:00 (Pacific/Pago_Pago)'],
])('20:00 UTC in %s', ([zone, expected]) => {
  expect(localDateTime(new Date('2026-12-27T20:00:30Z'), zone)).toBe(expected);
});
