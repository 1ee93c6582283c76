import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { decide } from '../../libs/crucible/decide.js';
import { spawnAgate } from '../support/agate-process.js';
import { BUDGET, isRunning, openLab, TRAIN, tasksNamed, WIRING } from './lab.js';

const SEARCH = 'refs/crucible/search/demo';
const outcomes = ({ attempts }) => attempts.map(({ decision }) => [decision.verdict, ...decision.reasons].join(' '));
const until = (check) => vi.waitUntil(check, { timeout: 30_000 });
const shell = (script, ...rest) => ({ kind: 'command', command: ['sh', '-ec', script, 'sh', ...rest] });

test('only a KEEP moves the head, every candidate is kept, and nothing of the operator is touched', async () => {
  const lab = openLab();
  const commits = [
    lab.commit('echo x >> README.md'),
    lab.learn(['!drop']),
    lab.learn(TRAIN),
    lab.commit('echo b >> notes/a.md'),
  ];
  lab.git('tag', 'v1');
  lab.write('repo/skills.txt', 'unsaved work');
  for (const hook of ['reference-transaction', 'post-checkout'])
    chmodSync(lab.write(`repo/.git/hooks/${hook}`, `#!/bin/sh\ntouch ${lab.dir}/hooked\n`), 0o755);
  const operators = () => [
    lab.git('show-ref', '--head', '--heads', '--tags'),
    lab.git('status', '-s'),
    lab.git('diff'),
  ];
  const before = operators();

  const report = await lab.replay(commits);
  expect(outcomes(report)).toEqual([
    'REJECT path_not_allowed',
    'INVALID missing_row',
    'KEEP',
    'REJECT improvement_not_material bound_not_above_zero',
  ]);
  expect(lab.git('rev-parse', SEARCH)).toBe(commits[2]);
  expect(JSON.parse(lab.git('show', 'refs/crucible/receipts/demo/3'))).toMatchObject({
    from: lab.baseline,
    to: commits[2],
  });
  expect([1, 2, 3].map((n) => lab.git('rev-parse', `refs/crucible/candidates/demo/${n}`))).toEqual(commits.slice(0, 3));
  // The last one was written on the baseline, and is replayed on the new head.
  expect(lab.git('rev-parse', 'refs/crucible/candidates/demo/4^')).toBe(commits[2]);
  expect(operators()).toEqual(before);
  expect(existsSync(join(lab.dir, 'hooked'))).toBe(false);

  const calls = lab.calls();
  expect(new Set(calls.map(({ cwd }) => cwd)).size).toBe(6);
  for (const call of calls) expect(call).toMatchObject({ seed: 11, tasks: tasksNamed(TRAIN) });
  const evidence = JSON.parse(readFileSync(join(report.folder, 'attempts/3/evidence.json'), 'utf8'));
  expect(decide(evidence)).toEqual(report.attempts[2].decision);
});

test("a branch of several commits is refused, another campaign's candidate is not, and a conflict is named", async () => {
  const lab = openLab();
  const first = lab.commit('echo x >> README.md');
  const tip = lab.commit('echo y >> README.md', first);
  await expect(lab.replay([tip])).rejects.toThrow(/builds on 1 more.*Squash/);
  expect(lab.git('for-each-ref', 'refs/crucible')).toBe('');

  const candidate = lab.commit('echo c > other.md', tip);
  lab.git('update-ref', 'refs/crucible/candidates/other/2', candidate);
  const report = await lab.replay([candidate, first, tip]);
  expect(outcomes(report)).toEqual(['REJECT path_not_allowed', 'REJECT path_not_allowed', 'INVALID producer_failed']);
  expect(report.attempts[2].problem).toMatch(
    /^The producer failed: \w+ conflicts with the head in README\.md, so rebase it on \w+\.$/,
  );
});

test('a faulty assay gives INVALID, and overspending or a veto gives REJECT', async () => {
  const lab = openLab();
  const vetoes = [
    { name: 'manners', failure: 'rude' },
    { name: 'lint', command: ['sh', '-c', '! grep -q sloppy skills.txt'] },
  ];
  const faults = ['!foreign', '!crash', '!garble', '!costly'].map((fault) => lab.learn([...TRAIN, fault]));
  const report = await lab.replay([...faults, lab.learn(['t0', 't1', 't2', '!rude', 'sloppy'])], { vetoes });
  expect(outcomes(report)).toEqual([
    'INVALID other_contract',
    'INVALID missing_row infrastructure_error',
    'INVALID missing_row infrastructure_error',
    'REJECT over_budget:calls',
    'REJECT veto:lint veto:manners',
  ]);
  expect(report.attempts[1].problem).toContain('exited with status 3');
  expect(report.attempts[2].problem).toMatch(/jsonl:2 is malformed:\s+reward/);
  expect(report.head).toBe(lab.baseline);
});

test('a veto check that cannot run is not a pass', async () => {
  const lab = openLab();
  const report = await lab.replay([lab.learn(TRAIN)], { vetoes: [{ name: 'lint', command: ['./absent'] }] });
  expect(outcomes(report)).toEqual(['INVALID infrastructure_error']);
});

test('a producer gets codes and ids, one commit, and only the variables that it is given', async () => {
  const lab = openLab();
  vi.stubEnv('GIVEN_KEY', 'given-secret-value').stubEnv('OTHER_KEY', 'other-secret-value');
  const script = `cp "$CRUCIBLE_FEEDBACK" "$1/feedback.json"; pwd -P > "$1/cwd"; git rev-list --all HEAD > "$1/commits"
    env; echo t0 >> skills.txt; git commit -qam "Learn t0"`;
  const report = await lab.run({ producer: { ...shell(script, lab.dir), env: ['GIVEN_KEY'], attempts: 2 } });
  vi.unstubAllEnvs();

  const seen = (name) => readFileSync(join(lab.dir, name), 'utf8').trim();
  const failing = (ids) => ids.map((task) => ({ task, codes: ['wrong_answer'] }));
  expect(JSON.parse(seen('feedback.json'))).toEqual({
    attempt: 2,
    allowedPaths: ['skills.txt', 'notes', 'eval'],
    changedLines: 20,
    failures: failing(TRAIN),
    earlier: [
      {
        attempt: 1,
        verdict: 'REJECT',
        reasons: report.attempts[0].decision.reasons,
        failures: failing(TRAIN.slice(1)),
      },
    ],
  });
  expect(seen('commits')).toBe(lab.baseline);
  expect(lab.calls().map(({ cwd }) => cwd)).not.toContain(seen('cwd'));
  const log = readFileSync(join(report.folder, 'attempts/2/producer.log'), 'utf8');
  expect(log).toContain('GIVEN_KEY=[redacted]');
  expect(log).not.toMatch(/OTHER_KEY|secret/);
});

test('a producer that hangs is stopped at the budget, with what it started', async () => {
  const lab = openLab();
  const producer = shell('sleep 600 & echo $! > "$1/pid"; wait', lab.dir);
  const report = await lab.run({ producer, budget: { ...BUDGET, seconds: 5 } });
  expect(outcomes(report)).toEqual(['INVALID producer_failed']);
  expect(report.attempts[0].problem).toBe('The producer was stopped at the budget of 5 s.');
  await until(() => !isRunning(Number(readFileSync(join(lab.dir, 'pid'), 'utf8'))));
});

test('an assay that hangs is stopped at the budget', async () => {
  const lab = openLab({ 'skills.txt': '!hang\n' });
  const report = await lab.replay([lab.learn(TRAIN)], { budget: { ...BUDGET, seconds: 5 } });
  expect(report.attempts[0]).toMatchObject({
    decision: { verdict: 'INVALID', improvement: null },
    problem: "The baseline's assay was stopped at the budget of 5 s.",
  });
  expect(lab.calls().filter(({ pid }) => isRunning(pid))).toEqual([]);
});

test('a campaign has one supervisor, and after SIGKILL goes on from its last finished step', async () => {
  const lab = openLab();
  const producer = shell(
    `echo ran >> "$1/proposals"; printf '%s\\n' t0 t1 t2 t3 !hang > skills.txt; git commit -qam All`,
    lab.dir,
  );
  const agate = spawnAgate(lab.dir, {}, ['crucible', 'run', lab.file({ producer })]);
  try {
    await until(() => lab.calls().length === 2);
    expect(isRunning(lab.calls()[1].pid)).toBe(true);
    await expect(lab.run({ producer })).rejects.toThrow('Another `agate crucible` is at work');
  } finally {
    agate.signal('SIGKILL');
  }
  await until(() => !isRunning(lab.calls()[1].pid) && !agate.isAlive());

  writeFileSync(`${lab.callsFile}.released`, '');
  expect(outcomes(await lab.run({ producer }))).toEqual(['KEEP']);
  expect(lab.calls().map(({ skills }) => skills.includes('t0'))).toEqual([false, true, true]);
  expect(readFileSync(join(lab.dir, 'proposals'), 'utf8')).toBe('ran\n');
});

test('a head that has been moved is not overwritten, and a KEEP is finished once, wherever it was cut off', async () => {
  const lab = openLab();
  const [candidate, stranger] = [lab.learn(TRAIN), lab.learn(['other'])];
  const say = (line) => line.endsWith('KEEP') && lab.git('update-ref', SEARCH, stranger);
  await expect(lab.replay([candidate], {}, { ...WIRING, say })).rejects.toThrow('Something else has moved it');
  expect(lab.git('rev-parse', SEARCH)).toBe(stranger);
  expect(lab.git('for-each-ref', 'refs/crucible/receipts')).toBe('');

  lab.git('update-ref', SEARCH, lab.baseline);
  const report = await lab.replay([candidate]);
  expect(report.head).toBe(candidate);

  // As if it had died between moving the ref and saying so in the record.
  writeFileSync(
    join(report.folder, 'attempts/1/record.json'),
    JSON.stringify({ ...report.attempts[0], receipt: undefined }),
  );
  expect(await lab.replay([candidate])).toEqual(report);
  expect(lab.calls()).toHaveLength(2);
});

test('a search ref that points at a branch does not move the branch', async () => {
  const lab = openLab();
  lab.git('symbolic-ref', SEARCH, 'refs/heads/main');
  const candidate = lab.learn(TRAIN);
  expect((await lab.replay([candidate])).head).toBe(candidate);
  expect(lab.git('rev-parse', 'main')).toBe(lab.baseline);
});

test('the contract stays frozen: its branch may move, but its terms and tasks may not', async () => {
  const lab = openLab();
  const { contractHash } = await lab.run();
  lab.git('commit', '--allow-empty', '-m', 'Later');
  expect((await lab.run()).contractHash).toBe(contractHash);
  lab.pack(
    'train.jsonl',
    tasksNamed(TRAIN).map((task) => ({ ...task, hint: 1 })),
  );
  await expect(lab.run({ seed: 12 })).rejects.toThrow('this differs from it: seed, tasks');
});
