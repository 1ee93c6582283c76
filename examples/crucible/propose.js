// A producer in which Agate itself makes the edit. Crucible runs it in a checkout of the search head, as
//   node propose.js PROVIDER/MODEL
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const AGATE = fileURLToPath(new URL('../../bin/agate.js', import.meta.url));
const [model] = process.argv.slice(2);
const feedback = readFileSync(process.env.CRUCIBLE_FEEDBACK, 'utf8');

// The editor works on a copy without .git, where it could otherwise write a config that runs a program.
const home = dirname(process.env.CRUCIBLE_FEEDBACK);
const workspace = join(home, 'workspace');
cpSync('.', workspace, { recursive: true, verbatimSymlinks: true, filter: (path) => basename(path) !== '.git' });

const config = {
  models: { main: model, judge: model },
  agents: { default: { workspace, tools: { allow: ['write_file', 'edit_file'] } } },
};
writeFileSync(join(home, 'editor.yaml'), JSON.stringify(config));

const prompt = `Your workspace holds an agent's instructions and skills. Make one small change that will help it on tasks
like those that it fails. Keep to allowedPaths and changedLines, and do not repeat an earlier attempt.
Answer with one line that says what you changed.

${feedback}`;

const summary = execFileSync(process.execPath, [AGATE, 'ask'], {
  cwd: home,
  env: { ...process.env, AGATE_CONFIG: 'editor.yaml' },
  input: prompt,
});

const git = (args, input) => execFileSync('git', [`--work-tree=${workspace}`, ...args], { input });
git(['add', '--all']);
git(['commit', '--file=-'], summary);
