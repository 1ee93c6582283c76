import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeScratchFolder } from '../../apps/cli/audit/scratch.js';

test('a folder that a killed command left is cleared away, and one that is in use or being made is not', async () => {
  const root = mkdtempSync(join(tmpdir(), 'agate-test-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const cleanUps = [];
  const boot = { log: { warn: expect.unreachable }, defer: (cleanUp) => cleanUps.push(cleanUp) };
  const inUse = await makeScratchFolder(boot, root);
  const [killed, beingMade, other] = ['agate-scratch-killed', 'agate-scratch-new', 'other'].map((name) =>
    join(root, name),
  );
  for (const folder of [join(killed, 'postgres'), beingMade, other]) mkdirSync(folder, { recursive: true });
  for (const folder of [killed, other]) writeFileSync(join(folder, 'in-use.lock'), '');
  writeFileSync(join(killed, 'postgres/server.lock'), '');

  await makeScratchFolder(boot, root);
  expect([killed, inUse].map(existsSync)).toEqual([false, true]);
  for (const cleanUp of cleanUps) await cleanUp();
  expect(readdirSync(root).sort()).toEqual(['agate-scratch-new', 'other']);
});
