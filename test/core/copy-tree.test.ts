import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { copyFolders } from '../../libs/store/backup/copy.js';

vi.mock('node:fs/promises', async (original) => {
  const real = await original();
  const open = async (path, flags) => {
    if (String(path).endsWith('/gone')) await real.rm(path);
    // No mode keeps root out.
    if (String(path).endsWith('/locked'))
      throw Object.assign(new Error('EACCES: permission denied, open'), { code: 'EACCES' });
    return real.open(path, flags);
  };
  return { ...real, open };
});

test('a copy keeps links and any name, skips what has gone, and names what else it lacks', async () => {
  const dir = await fs.mkdtemp(join(tmpdir(), 'agate-copy-'));
  onTestFinished(() => fs.rm(dir, { recursive: true }));
  const [from, to] = [`${dir}/workspaces`, `${dir}/saved/workspaces`];
  const name = Buffer.from('/café', process.platform === 'darwin' ? 'utf8' : 'latin1');
  const odd = (folder) => Buffer.concat([Buffer.from(folder), name]);
  await fs.mkdir(`${dir}/saved`);
  await fs.mkdir(from);
  await fs.mkdir(`${from}/cache`, { mode: 0o500 });
  for (const path of [odd(from), `${from}/gone`, `${from}/locked`]) await fs.writeFile(path, 'kept', { mode: 0o700 });
  await fs.utimes(odd(from), 1, 1);
  await fs.symlink('..', `${from}/link`);
  execFileSync('mkfifo', [`${from}/pipe`]);

  // The second copy meets the first, as a restore onto a shared volume may.
  for (const _ of [1, 2]) {
    expect(new Set(await copyFolders(dir, `${dir}/saved`))).toEqual(
      new Set([{ path: `${from}/locked`, problem: 'EACCES: permission denied' }, { path: `${from}/pipe` }]),
    );
  }
  expect(await fs.readdir(to)).toHaveLength(3);
  expect(await fs.readFile(odd(to), 'utf8')).toBe('kept');
  expect(await fs.stat(odd(to))).toMatchObject({ mode: 0o100700, mtimeMs: 1000 });
  expect(await fs.readlink(`${to}/link`)).toBe('..');
  expect((await fs.stat(`${to}/cache`)).mode).toBe(0o40700);
});
