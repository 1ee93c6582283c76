import { existsSync } from 'node:fs';
import { readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findSandbox } from '../../../libs/tools/shell/sandbox.js';
import { serve } from '../../fakes/http.js';
import { site } from '../site.js';

const sandbox = await findSandbox();

async function shell({ agent, ...rest } = {}) {
  const made = await site({ agent: { tools: { allow: ['run_bash'] }, ...agent }, ...rest });
  return { ...made, run: (command, signal) => made.call('run_bash', { command }, signal) };
}

async function isRunning(mark) {
  const ids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const commands = await Promise.all(ids.map((id) => readFile(`/proc/${id}/cmdline`, 'utf8').catch(() => '')));
  return commands.some((command) => command.startsWith(mark));
}

test.runIf(process.platform === 'linux')('where no sandbox runs, the reason is given', async () => {
  const { dir } = await site();
  const refused = join(dir, 'bwrap');
  await writeFile(refused, '#!/bin/sh\necho "bwrap: No permissions to create a namespace" >&2; exit 1', {
    mode: 0o755,
  });
  expect((await findSandbox(async () => refused)).problem).toMatch(/No permissions.*\nAllow user namespaces/);
  expect((await findSandbox(async () => undefined)).problem).toContain('agate setup');
});

test('the shell exists only where it is granted and a sandbox runs', async () => {
  expect((await site({ agent: { tools: { allow: ['*'] } } })).tool('run_bash')).toBeUndefined();
  const { tool, logged } = await shell();
  expect([tool('run_bash') !== undefined, logged.length]).toEqual('bwrap' in sandbox ? [true, 0] : [false, 1]);
});

describe.runIf('bwrap' in sandbox)('in the sandbox', () => {
  test('a command works in the workspace, and gives its output in order and its exit code', async () => {
    const { run, read } = await shell({ files: { 'work/in': 'one\n' } });
    const result = await run('cat in; echo two >&2; echo "$((1 + 2))" | tee out; cat; exit 4');
    expect(result).toMatchObject({ isError: true, text: '[Exit code 4]\none\ntwo\n3\n' });
    expect(await read('work/out')).toBe('3\n');
    expect(await run('true')).toMatchObject({ isError: false, text: '[No output.]' });
    expect((await run('echo "')).text).toMatch(/Exit code 2.*unexpected EOF/s);
  });

  test('it has no keys, no other files and no privileges', async () => {
    vi.stubEnv('ANTHROPIC_API_KEY', 'secret-in-env');
    onTestFinished(() => vi.unstubAllEnvs());
    const { run, dir } = await shell({ files: { private: 'secret-in-file' } });
    expect((await run(`env; cat /proc/*/environ ../private ${dir}/private`)).text).not.toContain('secret-in');
    const writable = 'for p in /usr/bin /etc/passwd /proc/sys/kernel/core_pattern .; do test -w $p && echo $p; done';
    expect((await run(writable)).text).toBe('.\n');
    expect((await run('grep CapEff /proc/self/status')).text).toMatch(/\t0+\n/);
  });

  test('it has a network only if the operator grants one', async () => {
    let hits = 0;
    const server = await serve((_, response) => response.end(String(++hits)));
    onTestFinished(server.close);
    const get = `exec 3<>/dev/tcp/127.0.0.1/${new URL(server.url).port} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3`;
    expect([(await (await shell()).run(get)).isError, hits]).toEqual([true, 0]);
    expect([(await (await shell({ agent: { shell: { network: true } } })).run(get)).isError, hits]).toEqual([false, 1]);
  });

  test("Agate's own files in the workspace can be neither read, changed nor moved aside", async () => {
    const files = { '.env': 'A=secret', 'my/hooks/a.mjs': '// secret', '.agate/db': 'secret', 'AGENT.md': 'Be kind.' };
    const { run, read } = await shell({ workspace: '.', files, config: { hooks: ['my/hooks/a.mjs'] } });
    expect((await run('cat .env agate.yaml my/hooks/a.mjs .agate/db; grep -r . .')).text).not.toMatch(
      /secret|run_bash/,
    );
    const paths = `${Object.keys(files).join(' ')} agate.yaml my/hooks my .agate`;
    await run(`for p in ${paths}; do echo x > $p; mv $p moved; rm -rf $p; done; echo fine > note`);
    for (const [name, content] of Object.entries(files)) expect(await read(name)).toBe(content);
    expect(await read('agate.yaml')).toContain('run_bash');
    expect(await read('note')).toBe('fine\n');
  });

  test('a command cannot supply a missing .env, and none runs while .env is a link that it could replace', async () => {
    const missing = await shell({ workspace: '.' });
    await missing.run('echo A=1 > .env');
    expect(await missing.read('.env')).toBe('');

    const linked = await shell({ workspace: '.', files: { 'keys/env': 'A=1' } });
    await symlink('keys/env', join(linked.dir, '.env'));
    expect((await linked.run('true')).failure).toContain('holds .env, a link');
  });

  test("a session's folder is all that it sees of the data folder", async () => {
    const { run } = await shell({ workspace: '.agate/workspaces/s1', files: { '.agate/workspaces/s2/a': '' } });
    expect((await run('touch mine && ls . ..')).text).toBe('.:\nmine\n\n..:\ns1\n');
  });

  test('a stop kills the whole process tree, and is a known failure', async () => {
    const { run, root } = await shell();
    const stop = new AbortController();
    const running = run(`echo begun; setsid bash -c 'exec -a ${root} sleep 60' & sleep 60`, stop.signal);
    await expect.poll(() => isRunning(root)).toBe(true);
    stop.abort();
    expect((await running).failure).toMatch(/was killed.*begun/s);
    await expect.poll(() => isRunning(root)).toBe(false);
    expect((await run('touch late', stop.signal)).failure).toContain('before it started');
    expect(existsSync(join(root, 'late'))).toBe(false);
  });

  test('nothing left in the background outlasts the call', async () => {
    const { run, root } = await shell();
    expect((await run(`(exec -a ${root} sleep 600) & echo done`)).text).toBe('done\n');
    await expect.poll(() => isRunning(root)).toBe(false);
  });

  test('endless output is cut off', async () => {
    expect((await (await shell()).run('yes')).failure).toContain('over 1 MiB');
  });

  test.runIf(existsSync('/usr/bin/python3'))("a skill's script runs, and its folder is read-only", async () => {
    const skill = resolve('examples/skills/csv-summary');
    const files = { 'work/a.csv': '\ufeffcity;sales\r\nOslo;1.5\r\nOslo;2\r\n\r\nodd\r\n' };
    const { run, call } = await shell({ agent: { skills: [skill] }, files });
    expect((await call('read_skill', { name: 'csv-summary' })).text).toContain(`under ${skill}`);
    const { text } = await run(`python3 ${skill}/scripts/columns.py a.csv ';'; test -w ${skill} || echo read-only`);
    expect(text).toMatch(/^2 rows, 0 repeated, 1 left out.*city: text.*sum 3\.5\nread-only\n$/s);
  });
});
