import { expect, test } from 'vitest';
import { hashOf } from '../../libs/crucible/input.js';
import { contractOf, readPlan } from '../../libs/crucible/plan.js';
import { preflight } from '../../libs/crucible/preflight.js';
import { BUDGET, openLab, RULE, TRAIN, tasksNamed } from './lab.js';

const contractIn = async (file) => (await contractOf(await readPlan(file))).contract;

test('a malformed campaign file names its key', async () => {
  const lab = openLab();
  lab.pack('twins.jsonl', [...tasksNamed(TRAIN), { id: 'x', family: 'x', answer: 'secret-t0' }]);
  lab.pack('bare.jsonl', [...tasksNamed(TRAIN), { id: 'x' }]);
  for (const [message, change] of [
    ['budget.usd: Missing', { budget: { ...BUDGET, usd: undefined } }],
    ['trails: Unknown key', { trails: 2 }],
    ['name: Write', { name: '../../heads/main' }],
    ['allowedPaths[0]', { allowedPaths: ['../elsewhere'] }],
    ['producer.command', { producer: { kind: 'command', command: 'node x.js' } }],
    ['models.main', { assay: { kind: 'agate' } }],
    ['baseline: ', { baseline: '--nothing' }],
    ['evaluator[0]', { evaluator: ['absent'] }],
    ['promotion.minimumTasks', { promotion: { ...RULE, minimumTasks: 5 } }],
    ['differ only in id or family', { tasks: 'twins.jsonl' }],
    [/bare.jsonl:5 is malformed:\s+family: Missing/, { tasks: 'bare.jsonl' }],
  ])
    await expect(contractIn(lab.file(change))).rejects.toThrow(message);
});

test('a pack gives the same contract however it is saved or ordered', async () => {
  const lab = openLab();
  const clean = hashOf(await contractIn(lab.file()));
  const lines = tasksNamed(TRAIN.toReversed()).map(({ id, family, answer }) => JSON.stringify({ answer, family, id }));
  lab.write('train.jsonl', `\uFEFF${lines.join('\r\n\r\n')}\r\n`);
  expect(hashOf(await contractIn(lab.file()))).toBe(clean);
});

test('a pack that a producer could read in the commit is refused, as a copy or as an older version', async () => {
  const lab = openLab({ 'tasks.jsonl': 'older' });
  lab.pack('repo/tasks.jsonl', tasksNamed(['a', 'b']));
  await expect(contractIn(lab.file({ tasks: 'repo/tasks.jsonl' }))).rejects.toThrow('committed as tasks.jsonl');
  lab.git('checkout', '.');
  const baseline = lab.commit('cp ../train.jsonl copy.txt');
  await expect(contractIn(lab.file({ baseline }))).rejects.toThrow('committed as copy.txt');
});

test('preflight lets a small edit through, and refuses the rest', async () => {
  const lab = openLab({ '.gitattributes': '*.bin diff\n*.md -diff\n' });
  const contract = await contractIn(lab.file());
  const inspect = (script) => preflight(lab.repository, contract, lab.baseline, lab.commit(script));
  expect(await inspect('echo b > notes/a.md; echo c > "notes/ünï code.md"')).toEqual({ refusals: [], changedLines: 3 });
  expect(await inspect('seq 20 > notes/b.md')).toEqual({ refusals: [], changedLines: 20 });

  for (const [script, code, path] of [
    ['echo 1 >> skills.txt; git commit -am First; echo 2 >> skills.txt', 'not_one_commit_on_head'],
    ['true', 'no_change'],
    ['echo x >> README.md', 'path_not_allowed', 'README.md'],
    ['echo x > notes-2.md', 'path_not_allowed', 'notes-2.md'],
    ['chmod +x README.md', 'path_not_allowed', 'README.md'],
    ['git mv README.md notes/', 'path_not_allowed', 'README.md'],
    ['git mv notes/a.md a.md', 'path_not_allowed', 'a.md'],
    ['ln -s ../README.md notes/link', 'link', 'notes/link'],
    ["printf 'a\\000b' > notes/a.bin", 'binary_file', 'notes/a.bin'],
    ['head -c 1100000 /dev/zero | tr "\\000" a > notes/long', 'file_too_large', 'notes/long'],
    ['seq 21 > notes/b.md', 'over_budget:changedLines'],
    ['echo // >> eval/assay.mjs', 'evaluator_changed'],
    ['echo {} > eval/package.json', 'evaluator_changed'],
  ])
    expect((await inspect(script)).refusals, script).toEqual([{ code, path }]);
});
