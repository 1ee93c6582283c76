import { expect, test } from 'vitest';
import { lastRoundBy, limitReached, nextStreak, timeLeft } from '../../libs/agent/guards.js';
import { newProgress } from '../../libs/agent/state.js';

const call = (input, text, isError = false) => ({ name: 'look', input, result: { content: [{ text }], isError } });
const times = (count, batch) => Array.from({ length: count }, (_, n) => batch(n));

test.for([
  ['four identical batches', times(4, () => [call(1, 'same')]), undefined],
  ['five identical batches', times(5, () => [call(1, 'same')]), 'no_progress'],
  ['polling whose result changes', times(9, (n) => [call(1, `${n}%`)]), undefined],
  ['four failed batches', times(4, (n) => [call(n, 'no', true)]), undefined],
  ['five failed batches', times(5, (n) => [call(n, 'no', true)]), 'repeated_failure'],
  ['failures around a success', times(9, (n) => [call(n, 'no', n !== 4)]), undefined],
  ['batches that partly fail', times(9, (n) => [call(n, 'no', true), call(n, 'yes')]), undefined],
])('after %s', ([, batches, limit]) => {
  const progress = newProgress();
  progress.streak = batches.reduce(nextStreak, progress.streak);
  expect(limitReached(progress, 30, timeLeft(300_000, 120_000, 0))).toBe(limit);
});

test.for([
  [28, 194_999, undefined, undefined],
  [29, 0, 'max_rounds', undefined],
  [30, 0, 'max_rounds', 'max_rounds'],
  [0, 195_000, 'time_budget_expired', undefined],
  [0, 240_000, 'time_budget_expired', 'time_budget_expired'],
])('after %i of 30 rounds and %i ms of 300 s, tools end by %s and the turn by %s', ([rounds, ms, last, limit]) => {
  const progress = { ...newProgress(), used: { rounds, ms, repairs: 0 } };
  const time = timeLeft(300_000, 120_000, ms);
  expect([lastRoundBy(progress, 30, time), limitReached(progress, 30, time)]).toEqual([last, limit]);
});

test('the judge is left time, but never more than its own limit or than the budget', () => {
  expect([0, 240_000].map((usedMs) => timeLeft(300_000, 120_000, usedMs).judgeMs)).toEqual([120_000, 60_000]);
});

test('with no budget, every wait still fits a timer', () => {
  const most = 2 ** 31 - 1;
  expect(timeLeft(Number.POSITIVE_INFINITY, 120_000, 1e9)).toEqual({ toolsMs: most, answerMs: most, judgeMs: 120_000 });
});
