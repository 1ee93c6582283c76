import { expect, test } from 'vitest';
import { runDrill } from '../../bench/chaos/drill.js';

const QUICK_FAULTS = [
  'tool server killed during an effect',
  'gateway drained',
  'gateway killed',
  'Postgres restarted',
  'Postgres link cut',
  'Redis restarted',
  'responses lost',
  'rate limits',
];

test('a short drill finds no breach', { timeout: 240_000 }, async ({ signal }) => {
  const size = { messages: 60, faults: QUICK_FAULTS.length, killers: 0, workers: 3, seconds: 8 };
  const options = { seed: 1, ...size, only: QUICK_FAULTS, patience: 90 };
  const { breaches, crashes, evidence, dir } = await runDrill(options, { signal });
  expect({ breaches, crashes }, `The evidence is in ${dir}`).toEqual({ breaches: [], crashes: [] });
  expect(evidence.effects.map(({ tool }) => tool)).toEqual(expect.arrayContaining(['act', 'guarded']));
  expect(evidence.decisions.map(({ label }) => label)).toEqual(expect.arrayContaining(['Pick', 'Approve']));
  expect(evidence.conversations.filter(({ titles }) => titles === 1)).toHaveLength(3);
  const isShared = ({ asked }) => new Set(asked.map((id) => evidence.senders[id])).size > 1;
  expect(new Set(evidence.conversations.filter(isShared).map(({ platform }) => platform)).size).toBe(3);
  expect(evidence.conversations.flatMap(({ shown }) => shown.map(({ type }) => type))).toContain('refused');
});
