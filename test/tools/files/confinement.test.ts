import { readdir, rename, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inFolder, replaceFile } from '../../../libs/tools/files/folder.js';
import { writeInWorkspace } from '../../../libs/tools/files/workspace.js';
import { site } from '../site.js';

const everyCall = (path) => [
  ['read_file', { path }],
  ['list_files', { path }],
  ['search_files', { path, text: 'secret' }],
  ['send_file', { path }],
  ['edit_file', { path, old: 'secret', new: 'changed' }],
  ['write_file', { path, content: 'changed' }],
];

test('no path or link leaves the workspace', async () => {
  const { call, dir, read, saved } = await site({
    // Deep enough that no run of .. reaches beyond the test's own folder.
    workspace: `${'d/'.repeat(12)}work`,
    files: Object.fromEntries(
      ['key', 'work-2/key', 'work-2/unseen'].map((name) => [`${'d/'.repeat(12)}${name}`, 'secret-outside']),
    ),
  });
  const near = 'd/'.repeat(12);
  const root = join(dir, near, 'work');
  const outside = async () =>
    (await readdir(dir, { recursive: true })).filter((name) => !`${name}/`.includes('/work/'));
  const before = await outside();
  const step = fc.constantFrom('..', '..', '.', '', 'a', 'b', 'sub', 'key', 'work', 'work-2');
  const path = fc
    .tuple(fc.constantFrom('.', '.', root, join(dir, near)), fc.array(step, { maxLength: 3 }))
    .map(([start, steps]) => [start, ...steps].join('/'));
  const outcomes = new Set();

  await fc.assert(
    fc.asyncProperty(path, path, fc.constantFrom('', 'a/', 'b/'), path, async (a, b, prefix, asked) => {
      await writeInWorkspace(root, 'sub/key', Buffer.from('inside'));
      await symlink(a, join(root, 'a'));
      await symlink(b, join(root, 'b'));
      for (const [name, input] of everyCall(prefix + asked)) {
        const result = await call(name, input);
        expect(result.text ?? '').not.toMatch(/secret-outside|unseen/);
        outcomes.add(result.failure?.includes('leads out') ? 'refused' : result.text && 'done');
      }
      await writeInWorkspace(root, prefix + asked, Buffer.from('changed')).catch(() => {});
      await rm(root, { recursive: true });
    }),
    { seed: 7, numRuns: 100 },
  );
  expect([...outcomes]).toEqual(expect.arrayContaining(['refused', 'done']));
  expect(await outside()).toEqual(before);
  expect([await read(`${near}key`), await read(`${near}work-2/key`)]).toEqual(['secret-outside', 'secret-outside']);
  expect(saved.map(String)).not.toContain('secret-outside');
});

test('a link that stays inside is followed, and a loop is named', async () => {
  const { call, root, read } = await site({ files: { 'work/sub/a': 'old' } });
  await symlink('sub/a', join(root, 'link'));
  await symlink('loop', join(root, 'loop'));
  await call('edit_file', { path: 'link', old: 'old', new: 'new' });
  expect(await read('work/sub/a')).toBe('new');
  expect((await call('read_file', { path: 'loop' })).failure).toContain('loop of links');
});

test.runIf(process.platform === 'linux')('a folder that becomes a link in mid-write redirects nothing', async () => {
  const { dir, root, read } = await site({ files: { 'work/sub/a': 'old', 'other/a': 'outside' } });
  await inFolder({ root, folder: join(root, 'sub') }, async (pinned) => {
    await rename(join(root, 'sub'), join(root, 'moved'));
    await symlink(join(dir, 'other'), join(root, 'sub'));
    await replaceFile(pinned, 'a', Buffer.from('new'));
  });
  expect([await read('work/moved/a'), await read('other/a')]).toEqual(['new', 'outside']);
});

test("a workspace that holds Agate's own files does not give them away", async () => {
  const files = { '.env': 'A=secret', 'hooks/a.mjs': '// secret', '.agate/db': 'secret', 'AGENT.md': 'Be kind.' };
  const { call, root, read } = await site({ workspace: '.', files, config: { hooks: ['hooks/a.mjs'] } });
  await symlink('.env', join(root, 'alias'));
  for (const path of ['.env', '.ENV', 'alias', 'agate.yaml', 'hooks/a.mjs', '.agate', '.agate/db', '.agate/new']) {
    for (const [name, input] of everyCall(path))
      expect((await call(name, input)).failure).toContain('private to Agate');
  }
  expect((await call('list_files', {})).text).toBe('AGENT.md\nalias\nhooks/');
  expect((await call('search_files', { text: 'secret' })).text).toBe('No matches.');
  expect((await call('write_file', { path: 'AGENT.md', content: '' })).failure).toContain('read-only');
  expect(await read('.env')).toBe('A=secret');
});

test("a session's folder inside the data folder is usable", async () => {
  const { call } = await site({ workspace: '.agate/workspaces/s1', files: { '.agate/workspaces/s2/a': 'other' } });
  await call('write_file', { path: 'a', content: 'mine' });
  expect((await call('read_file', { path: 'a' })).text).toBe('mine');
  expect((await call('read_file', { path: '../s2/a' })).failure).toContain('leads out');
});

test('an upload lands at its own path, never where a link points', async () => {
  const { root, read } = await site({ workspace: '.', files: { '.env': 'A=1' } });
  await symlink('.', join(root, 'uploads'));
  await expect(writeInWorkspace(root, 'uploads/.env', Buffer.from('B=2'))).rejects.toThrow('link');
  expect(await read('.env')).toBe('A=1');
});
