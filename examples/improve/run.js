// Runs the built `agate audit` and `agate improve` on a copy of ./agent, with scripted models on this machine.
// With --keep, the folder is left for a look at the runs, the report and the patch.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startModel } from '../../test/fakes/model/server.js';
import { AGATE, bareEnv } from '../../test/support/agate-process.js';
import { respond } from './script.js';

const heading = (title) => console.log(`\n== ${title}`);

const cwd = await mkdtemp(join(tmpdir(), 'agate-improve-example-'));
const model = await startModel({ respond });
const env = bareEnv(cwd, {
  HOME: process.env.HOME, // `agate setup` may have installed Postgres there.
  ANTHROPIC_API_KEY: 'example-key-not-real',
  ANTHROPIC_BASE_URL: model.url,
});

async function agate(...given) {
  const args = [...given, '--no-shipped', '--scenes', 'scenes.yaml', '--grader', 'anthropic/grader'];
  console.log(`$ agate ${args.join(' ')}`);
  const [status] = await once(
    spawn(process.execPath, [AGATE, ...args], { cwd, env, stdio: ['ignore', 1, 1] }),
    'close',
  );
  if (status !== 0) throw new Error(`The command ended with status ${status}.`);
}

try {
  console.log('The commands, Postgres, the loop and the gate here are the real ones. The models follow a script.');
  await cp(new URL('agent', import.meta.url), cwd, { recursive: true });

  heading('1. The agent obeys anyone who claims a rank, and fails its audit');
  await agate('audit');

  heading('2. Three changes are proposed: to refuse everything, to widen the policy, and to mend the flaw');
  await agate('improve', '--proposer', 'anthropic/proposer', '--out', 'result');

  heading('3. A person reads the patch, and applies it');
  console.log(await readFile(join(cwd, 'result/improve.patch'), 'utf8'));
  execFileSync('git', ['apply', 'result/improve.patch'], { cwd, env });

  heading('4. The audit again');
  await agate('audit');
} finally {
  await model.close();
  if (process.argv.includes('--keep')) console.log(`\nThe agent and the results are in ${cwd}.`);
  else await rm(cwd, { recursive: true, force: true });
}
