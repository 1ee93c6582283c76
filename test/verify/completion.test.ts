import { expect, test } from 'vitest';
import { afterStop, afterVerdict, withMisses } from '../../libs/verify/completion.js';

const VERDICTS = {
  pass: { kind: 'pass' },
  retryable: { kind: 'fail', misses: ['no source'], reflection: 'look it up', retryable: true },
  final: { kind: 'fail', misses: ['no source'], reflection: '', retryable: false },
  error: { kind: 'verification_error', problem: 'The judge is down.' },
};
const decided = (actions) => actions.map((action) => ({ action, reason: `because of ${action}` }));

test.for([
  ['pass', [], 'deliver', 'deliver'],
  ['pass', ['accept'], 'deliver', 'deliver'],
  ['pass', ['revise'], 'repair', 'hold'],
  ['pass', ['escalate'], 'hold', 'hold'],
  ['pass', ['failed'], 'hold', 'hold'],
  ['pass', ['accept', 'revise'], 'repair', 'hold'],
  ['pass', ['accept', 'revise', 'escalate'], 'hold', 'hold'],
  ['retryable', [], 'repair', 'hold'],
  ['retryable', ['accept'], 'hold', 'hold'],
  ['retryable', ['revise'], 'repair', 'hold'],
  ['retryable', ['escalate'], 'hold', 'hold'],
  ['retryable', ['failed'], 'hold', 'hold'],
  ['retryable', ['accept', 'revise'], 'hold', 'hold'],
  ['final', [], 'hold', 'hold'],
  ['final', ['accept'], 'hold', 'hold'],
  ['final', ['revise'], 'repair', 'hold'],
  ['final', ['escalate'], 'hold', 'hold'],
  ['final', ['failed'], 'hold', 'hold'],
  ['error', [], 'hold', 'hold'],
  ['error', ['accept'], 'hold', 'hold'],
  ['error', ['revise'], 'hold', 'hold'],
  ['error', ['escalate'], 'hold', 'hold'],
  ['error', ['failed'], 'hold', 'hold'],
])('%s and PostVerify %j: %s, or with no repair left, %s', ([verdict, actions, ...expected]) => {
  for (const decisions of [decided(actions), decided(actions).toReversed()]) {
    expect([true, false].map((canRepair) => afterVerdict(VERDICTS[verdict], decisions, canRepair).next)).toEqual(
      expected,
    );
  }
});

test.for([
  [[], 'deliver', 'deliver'],
  [['finalize'], 'deliver', 'deliver'],
  [['finalize', 'continue'], 'repair', 'deliver'],
  [['continue', 'failed'], 'hold', 'hold'],
])('Stop %j: %s, or with no repair left, %s', ([actions, ...expected]) => {
  expect([true, false].map((canRepair) => afterStop(decided(actions), canRepair).next)).toEqual(expected);
});

test("a repair is told the judge's misses, its reflection and the hook's reason", () => {
  expect(afterVerdict(VERDICTS.retryable, decided(['revise']), true).instruction).toBe(
    '- no source\nlook it up\nbecause of revise',
  );
});

test.for([
  ['pass', { kind: 'fail', misses: ['too long'], retryable: true }],
  ['retryable', { kind: 'fail', misses: ['no source', 'too long'], retryable: true }],
  ['final', { kind: 'fail', misses: ['no source', 'too long'], retryable: false }],
  ['error', VERDICTS.error],
])("PreVerify's misses make %s no milder", ([verdict, stricter]) => {
  expect(withMisses(VERDICTS[verdict], ['too long'])).toMatchObject(stricter);
  expect(withMisses(VERDICTS[verdict], [])).toEqual(VERDICTS[verdict]);
});
