import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { GIT_ENV } from '../../libs/crucible/git.js';
import { readPlan } from '../../libs/crucible/plan.js';
import { reportOn } from '../../libs/crucible/report.js';
import { runCampaign } from '../../libs/crucible/supervisor.js';

export const RULE = {
  minimumTasks: 2,
  minimumFamilies: 2,
  minimumCandidateMean: 0.5,
  materiality: 0.25,
  confidence: 0.885,
  bootstrapSamples: 1000,
};
export const BUDGET = { calls: 50, tokens: 1_000_000, usd: 1, seconds: 50, changedLines: 20 };
export const TRAIN = ['t0', 't1', 't2', 't3'];
export const WIRING = { builtIn: () => Promise.reject(new Error('This test has no built-in assay')), say() {} };

export const tasksNamed = (ids) => ids.map((id) => ({ id, family: `of-${id}`, answer: `secret-${id}` }));

/** A zombie has ended, though in a container nothing may ever collect it. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !(existsSync('/proc') && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8')));
  } catch {
    return false;
  }
}

/** A real repository with an outside assay in it, and a campaign file beside it. */
export function openLab(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'agate-lab-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const repo = join(dir, 'repo');
  const env = { PATH: process.env.PATH, ...GIT_ENV };
  const git = (...args) => execFileSync('git', args, { cwd: repo, env, encoding: 'utf8', stdio: 'pipe' }).trim();

  function write(path, content) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
    return join(dir, path);
  }
  const pack = (name, tasks) => write(name, tasks.map((task) => JSON.stringify(task)).join('\n'));

  const assay = readFileSync(new URL('assay.js', import.meta.url));
  const start = { 'skills.txt': '', 'notes/a.md': 'a\n', 'README.md': 'r\n', 'eval/assay.mjs': assay, ...files };
  for (const [path, content] of Object.entries(start)) write(`repo/${path}`, content);
  git('init', '--initial-branch=main');
  git('add', '.');
  git('commit', '-m', 'Start');
  pack('train.jsonl', tasksNamed(TRAIN));
  const callsFile = join(dir, 'calls.jsonl');

  const lab = {
    dir,
    repo,
    git,
    write,
    pack,
    callsFile,
    repository: git('rev-parse', '--absolute-git-dir'),
    baseline: git('rev-parse', 'HEAD'),
    /** What the assay was asked, each time that it ran. */
    calls: () =>
      existsSync(callsFile)
        ? readFileSync(callsFile, 'utf8')
            .split('\n')
            .slice(0, -1)
            .map((line) => JSON.parse(line))
        : [],
    /** Makes a commit that is on no branch, by a shell script. */
    commit(script, on = 'main') {
      git('checkout', '--detach', on);
      execFileSync('sh', ['-ec', `${script}; git add -A; git commit --allow-empty -m Edit`], { cwd: repo, env });
      const commit = git('rev-parse', 'HEAD');
      git('checkout', 'main');
      return commit;
    },
    learn: (skills, on) => lab.commit(`printf '%s\\n' ${skills.join(' ')} >> skills.txt`, on),
    file: (changes = {}) =>
      write(
        'crucible.yaml',
        JSON.stringify({
          name: 'demo',
          repository: 'repo',
          baseline: 'main',
          allowedPaths: ['skills.txt', 'notes', 'eval'],
          evaluator: ['eval'],
          tasks: 'train.jsonl',
          seed: 11,
          assay: { kind: 'command', command: [process.execPath, 'eval/assay.mjs', callsFile] },
          promotion: RULE,
          budget: BUDGET,
          producer: { kind: 'command', command: ['false'] },
          ...changes,
        }),
      ),
    report: () => reportOn(lab.repository, 'demo'),
    async run(changes, wiring = WIRING) {
      await runCampaign(await readPlan(lab.file(changes)), wiring);
      return lab.report();
    },
    replay: (commits, changes, wiring) => lab.run({ producer: { kind: 'replay', commits }, ...changes }, wiring),
  };
  return lab;
}
