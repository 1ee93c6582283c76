// Runs the built `agate crucible` on a new git repository, with a scripted model on this machine.
// With --keep, the folder is left for a look at its refs and records.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { GIT_ENV } from '../../dist/libs/crucible/git.js';
import { startModel } from '../../test/fakes/model/server.js';
import { AGATE, bareEnv } from '../../test/support/agate-process.js';
import { script } from './script.js';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const heading = (title) => console.log(`\n== ${title}`);

const cwd = await mkdtemp(join(tmpdir(), 'agate-crucible-example-'));
const model = await startModel({ respond: script() });
const env = bareEnv(cwd, {
  HOME: process.env.HOME, // `agate setup` may have installed Postgres there.
  ANTHROPIC_API_KEY: 'example-key-not-real',
  ANTHROPIC_BASE_URL: model.url,
});

/** Progress goes straight to the terminal. Gives what the command prints. */
async function crucible(...args) {
  console.log(`$ agate crucible ${args.join(' ')}`);
  const child = spawn(process.execPath, [AGATE, 'crucible', ...args], { cwd, env, stdio: ['ignore', 'pipe', 1] });
  const [printed, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (status !== 0) throw new Error(`The command ended with status ${status}.`);
  return printed.trimEnd();
}

async function seal(pack) {
  await writeFile(join(cwd, 'bundle.json'), await crucible('bundle', 'crucible.yaml'));
  console.log(await crucible('seal', 'bundle.json', pack, '--repository', 'agent'));
}

try {
  console.log('Git, Postgres, the loop, the tools and the outbox here are the real ones. The models follow a script.');
  for (const name of ['agent', 'train.jsonl', 'sealed-1.jsonl', 'sealed-2.jsonl', 'crucible.yaml'])
    await cp(here(name), join(cwd, name), { recursive: true });
  await writeFile(join(cwd, 'propose.js'), `import(${JSON.stringify(new URL('propose.js', import.meta.url))});\n`);
  const git = (...args) => execFileSync('git', args, { cwd: join(cwd, 'agent'), env: { ...env, ...GIT_ENV } });
  git('init', '--initial-branch=main');
  git('add', '.');
  git('commit', '--message=Answer questions about spending');

  heading('1. Agate proposes three edits: one that does nothing, one that meets an outage, and one that helps');
  await crucible('run', 'crucible.yaml');

  heading('2. That edit fits the train tasks, and little else');
  await seal('sealed-1.jsonl');

  heading('3. The edit that met the outage is replayed on the new head');
  await crucible('run', 'crucible.yaml', '--replay', 'refs/crucible/candidates/spending/2');

  heading('4. It holds on tasks that it has never met');
  await seal('sealed-2.jsonl');

  heading('5. The baseline under two judges');
  const judges = ['--judge', 'anthropic/judge', '--judge', 'anthropic/strict-judge'];
  console.log(await crucible('judges', 'crucible.yaml', ...judges));

  heading('The report');
  console.log(await crucible('report', 'crucible.yaml'));
} finally {
  await model.close();
  if (process.argv.includes('--keep')) console.log(`\nThe campaign is in ${cwd}.`);
  else await rm(cwd, { recursive: true, force: true });
}
