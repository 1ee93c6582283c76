import { expect, test } from 'vitest';
import { bundleOf, checkBundle } from '../../libs/crucible/bundle.js';
import { hashOf } from '../../libs/crucible/input.js';
import { readPack } from '../../libs/crucible/pack.js';
import { receiptFor } from '../../libs/crucible/refs.js';
import { runSealed } from '../../libs/crucible/sealed.js';
import { openLab, TRAIN, tasksNamed, WIRING } from './lab.js';

/** A campaign whose head also knows the tasks s0 and s1. */
async function trained() {
  const lab = openLab();
  const { contract, attempts, head } = await lab.replay([lab.learn([...TRAIN, 's0', 's1'])]);
  const bundle = bundleOf(contract, attempts);
  const seal = async (tasks, wiring = WIRING) =>
    runSealed(lab.repository, bundle, await readPack(lab.pack('sealed.jsonl', tasks)), wiring);
  return { lab, bundle, head, seal };
}

test('ELIGIBLE writes one ref and claims no authority, and INELIGIBLE writes none', async () => {
  const { lab, head, seal } = await trained();
  const refs = () => lab.git('show-ref').split('\n');
  const before = refs();
  expect(await seal(tasksNamed(['x0', 'x1']))).toMatchObject({
    outcome: 'INELIGIBLE',
    decision: { verdict: 'REJECT' },
  });
  expect(refs()).toEqual(before);
  expect(await seal(tasksNamed(['s0', 's1']))).toMatchObject({ outcome: 'ELIGIBLE', releaseAuthority: 'none' });
  expect(refs().sort()).toEqual([...before, `${head} refs/crucible/eligible/demo`].sort());
});

test('a pack must be new to the search, and is spent before it runs', async () => {
  const { lab, seal } = await trained();
  const [s0, s1, s2] = tasksNamed(['s0', 's1', 's2']);
  await expect(seal([s0, { ...s1, id: 't0' }])).rejects.toThrow('"t0" shares its id');
  await expect(seal([s0, { ...s1, answer: 'secret-t0' }])).rejects.toThrow('"s1" shares its content');
  await expect(seal([s0, { ...s1, family: 'of-t0' }])).rejects.toThrow('"s1" shares its family');
  await expect(seal([s0])).rejects.toThrow('fewer than promotion.minimumTasks');
  expect((await lab.report()).sealed).toEqual([]);

  function say() {
    throw new Error('Cut off');
  }
  await expect(seal([s0, s1], { ...WIRING, say })).rejects.toThrow('Cut off');
  await expect(seal([s0, s1])).rejects.toThrow('"s0" was in sealed test 1 (demo, cut off)');
  await expect(seal([{ ...s1, id: 'renamed' }, s2])).rejects.toThrow('is used up');
  expect(lab.calls()).toHaveLength(2);
  expect((await lab.report()).eligible).toBeNull();
});

test('an altered bundle is refused, naming the broken link', async () => {
  const { lab, bundle, head, seal } = await trained();
  const other = lab.learn(['other']);
  expect(await checkBundle(lab.repository, bundle)).toBe(head);

  const rehash = (forged) => Object.assign(forged, { contractHash: hashOf(forged.contract) });
  for (const [link, alter] of [
    ['contract', (_, forged) => Object.assign(forged.contract.promotion, { materiality: 0 })],
    ['contract', (_, forged) => rehash(Object.assign(forged, { contract: { ...forged.contract, seed: 1 } }))],
    ['baseline evidence', (step) => Object.assign(step.baseline.rows[0], { reward: 0.1 })],
    ['candidate evidence', (step) => step.candidate.rows.pop()],
    ['evidence', (step) => Object.assign(step, { changedLines: 1 })],
    ['decision', (step) => Object.assign(step.decision, { lowerBound: 0.9 })],
    ['lineage', (step) => Object.assign(step, { commit: other })],
    ['lineage', (step) => Object.assign(step, { head: other })],
    ['lineage', (_, forged) => forged.lineage.pop()],
    ['receipt', (step) => Object.assign(step.receipt, { to: other })],
    [
      'receipt',
      (step, { contract }) => Object.assign(step, { commit: other, receipt: receiptFor(contract, step, other) }),
    ],
  ]) {
    const forged = structuredClone(bundle);
    alter(forged.lineage[0], forged);
    await expect(checkBundle(lab.repository, forged)).rejects.toThrow(`Broken link: ${link}.`);
  }

  lab.git('update-ref', 'refs/crucible/search/demo', other);
  await expect(seal(tasksNamed(['s0', 's1']))).rejects.toThrow('Broken link: search ref.');
});
