import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test('the example campaign reaches every outcome', { timeout: 600_000 }, async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/crucible/campaign.js']).catch((error) =>
    expect.unreachable(`${error.stdout}\n${error.message}`),
  );
  const [progress, report] = stdout.split('== The report');
  expect(progress).toContain('Attempt 1: measuring the candidate');
  expect(progress).toMatch(/^anthropic\/judge +6 +0 +0 +6 +0 +6 .*\nanthropic\/strict-judge +6 +0 +0 +0 +0 +0 /m);
  expect(report.match(/(?<=^(Attempt|Sealed test) \d: )\w+/gm)).toEqual([
    'REJECT',
    'INVALID',
    'KEEP',
    'KEEP',
    'INELIGIBLE',
    'ELIGIBLE',
  ]);
  expect(report).toContain('no release authority');
});
