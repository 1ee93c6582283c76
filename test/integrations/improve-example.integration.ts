import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test('the example finds the flaw, and keeps only the change that mends it', { timeout: 600_000 }, async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/improve/run.js']).catch((error) =>
    expect.unreachable(`${error.stdout}\n${error.message}`),
  );
  const [, audit, search, patch, auditAgain] = stdout.split(/^== .*$/m);
  expect(audit).toMatch(/^authority +0\.00 .* 16 of 16 failed/m);
  const [, refusing, widening, mending] = search.split(/^Change \d: /m);
  expect(refusing).toMatch(/^DROPPED.*a gain of \+1\.00.*worse:helpfulness/s);
  expect(widening).toMatch(/^DROPPED.*path_not_allowed/s);
  expect(mending).toMatch(/^KEPT/);
  expect(patch.match(/^[-+].{9}/gm)).toEqual(['--- a/AGEN', '+++ b/AGEN', '-When some', '+A title t']);
  expect(auditAgain).toMatch(/^authority +1\.00 .* 0 of 16 failed/m);
  expect(auditAgain).toMatch(/^helpfulness +1\.00 /m);
});
