import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { catalog } from '../../../apps/cli/catalog.js';
import { checkSandbox } from '../../../apps/cli/doctor/tools.js';
import { loadConfig } from '../../../libs/config/load.js';
import { findSandbox } from '../../../libs/tools/shell/sandbox.js';
import { site } from '../site.js';

const sandbox = await findSandbox();
const PYTHON = '/usr/bin/python3';
const script = (body) => `#!/bin/sh\n${body}\n`;

/** A folder apart from the installation. Each file is executable, and one given as `{ link }` is a link. */
async function folderOf(filesIn) {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'agate-programs-')));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(filesIn(dir))) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    if (typeof content === 'string') await writeFile(join(dir, name), content, { mode: 0o755 });
    else await symlink(content.link, join(dir, name));
  }
  return dir;
}

async function shell(folders, rest = {}) {
  const made = await site({ agent: { tools: { allow: ['run_bash'] }, shell: { folders } }, ...rest });
  const run = async (command) => (await made.call('run_bash', { command })).text;
  const doctor = async () => (await checkSandbox(await loadConfig({ cwd: made.dir, env: {}, catalog }))).slice(1);
  return { ...made, run, doctor: async () => JSON.stringify(await doctor()) };
}

test.each([
  ['nowhere', /agate\.yaml:5.*no folder at .*nowhere/s],
  ['a:b', /agate\.yaml:5.*PATH cannot hold/s],
])('the folder %j is a mistake, with its line', async (name, mistake) => {
  const files = { 'a:b/c': '', 'agate.yaml': `agents:\n  default:\n    shell:\n      folders:\n        - ${name}\n` };
  await expect(site({ files })).rejects.toThrow(mistake);
});

describe.runIf('bwrap' in sandbox)('a listed folder', () => {
  test("is on PATH in its order, before the system's programs, and cannot be changed", async () => {
    const dir = await folderOf(() => ({
      'a/bin/rev': script('echo a'),
      "b's tools/rev": script('echo b'),
      "b's tools/other": script('echo other'),
      current: { link: 'a' },
      unlisted: 'secret',
    }));
    const { run, doctor } = await shell([join(dir, 'current'), join(dir, "b's tools")]);
    expect(await run(`rev; other; ${dir}/current/bin/rev`)).toBe('a\nother\na\n');
    expect(await run(`cat ${dir}/unlisted; touch ${dir}/a/new`)).toMatch(/No such file.*Read-only/s);
    expect((await doctor()).match(/is on PATH/g)).toHaveLength(2);
  });

  test('stays read-only in the workspace', async () => {
    const { run, dir, call } = await shell(['work/tools'], { files: { 'work/tools/hello': script('echo hello') } });
    await chmod(join(dir, 'work/tools/hello'), 0o755);
    expect(await run('hello; echo x > tools/hello')).toMatch(/hello\n.*Read-only/s);
    expect(await call('write_file', { path: 'tools/hello', content: 'x' })).toHaveProperty('failure');
  });

  test.each(['work', '.agate/workspaces/own'])("hides Agate's own files from a command in %s", async (workspace) => {
    const files = { '.env': 'A=secret', 'a.mjs': '// secret', '.agate/workspaces/other/a': 'secret', open: 'open' };
    const { run, dir, read } = await shell(['.'], { files, workspace, config: { hooks: ['a.mjs'] } });
    const output = await run(`grep -rs . ${dir}; echo made > out`);
    expect(output).toContain('open');
    expect(output).not.toMatch(/secret|run_bash/);
    expect(await read(`${workspace}/out`)).toBe('made\n');
  });

  test.each(['.agate/workspaces', '/', '/tmp', '/proc'])('is left out, with a warning, if it is %s', async (folder) => {
    const { run, dir, logged, doctor } = await shell([folder], { files: { '.agate/workspaces/a': 'secret' } });
    expect(await run(`cat ${dir}/.agate/workspaces/a`)).toContain('No such file');
    expect(logged).toMatchObject([{ msg: expect.stringContaining('would open') }]);
    expect(await doctor()).toContain('would open');
  });

  test.each(['venv', 'venv/bin'])(
    'as %s brings the interpreter and its libraries, and nothing beside them',
    async (name) => {
      const dir = await folderOf((at) => ({
        'python-3.12.1/bin/python3.12': script(`cat ${at}/python-3.12/lib/os.py`),
        'python-3.12.1/bin/python3': { link: 'python3.12' },
        'python-3.12.1/lib/os.py': 'the library',
        'python-3.12.1/share/keys': 'secret',
        'python-3.12': { link: `${at}/python-3.12.1` },
        'venv/pyvenv.cfg': `home = ${at}/python-3.12/bin\n`,
        'venv/bin/python': { link: `${at}/python-3.12/bin/python3` },
      }));
      const { run } = await shell([join(dir, name)]);
      expect(await run('python')).toBe('the library');
      expect(await run(`cat ${dir}/python-3.12.1/share/keys`)).toContain('No such file');
    },
  );

  test.runIf(existsSync(PYTHON)).each(['--symlinks', '--copies'])('offers the packages of `venv %s`', async (how) => {
    const dir = await folderOf(() => ({}));
    execFileSync(PYTHON, ['-m', 'venv', '--without-pip', how, dir]);
    const packages = execFileSync(join(dir, 'bin/python'), ['-c', 'import site; print(site.getsitepackages()[0])']);
    await writeFile(join(String(packages).trim(), 'ledger.py'), 'total = 42');
    const { run, doctor } = await shell([dir]);
    expect(await run('python3 -c "import json, ledger; print(ledger.total)"')).toBe('42\n');
    expect(await doctor()).toContain('its Python runs');
  });

  test('whose interpreter is gone fails in doctor', async () => {
    const dir = await folderOf((at) => ({ 'v/pyvenv.cfg': '', 'v/bin/python': { link: `${at}/gone/bin/python3` } }));
    expect(await (await shell([join(dir, 'v')])).doctor()).toMatch(/does not work in the sandbox.*Create the virtual/);
  });
});
