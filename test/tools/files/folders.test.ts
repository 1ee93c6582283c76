import { existsSync } from 'node:fs';
import { readdir, rm, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { openFolders, removeFolders, saveUpload } from '../../../libs/tools/files/conversation.js';
import { findSandbox } from '../../../libs/tools/shell/sandbox.js';
import { site } from '../site.js';

const hasSandbox = 'bwrap' in (await findSandbox());
const UPLOAD = { id: 'ab12cd34ef', name: 'pay.txt' };
const PATH = 'uploads/ab12cd34/pay.txt';

/** An installation in which `pay.txt` has been sent in the conversation `dm`. */
async function installation({ shared, workspace = 'work', files } = {}) {
  const made = await site({ agent: { tools: { allow: ['run_bash'] } }, workspace, files });
  const state = { dataDir: join(made.dir, '.agate') };
  await saveUpload(state, 'dm', UPLOAD, Buffer.from('a zebra'));
  const as = (owner) => async (name, input) => {
    const sharedWorkspace = shared ? made.root : undefined;
    const folders = await openFolders(state, { sessionId: 'dm', agent: 'one', sharedWorkspace, ...owner });
    Object.assign(made.context, { uploads: undefined }, folders);
    const { text, failure } = await made.call(name, input);
    return text ?? failure;
  };
  /** Waits until the file system's clock, which is coarse, has moved on. */
  async function tick() {
    const now = async () => {
      await writeFile(join(made.dir, 'clock'), 'x');
      return (await stat(join(made.dir, 'clock'))).mtimeMs;
    };
    const before = await now();
    await vi.waitUntil(async () => (await now()) > before + 1, { interval: 1, timeout: 30_000 });
  }
  return { ...made, state, as, tick };
}

describe.for([
  ['a private workspace', {}],
  ['a shared workspace', { shared: true }],
  ['a shared workspace that holds the data folder', { shared: true, workspace: '.' }],
])('with %s', ([, options]) => {
  test('every file tool finds an upload in its own conversation, and none does in another', async () => {
    const { as, saved } = await installation(options);
    const [dm, channel] = [as({}), as({ sessionId: 'channel' })];
    expect(await dm('list_files', {})).toBe(`uploads/\nuploads/ab12cd34/\n${PATH}`);
    expect(await dm('list_files', { path: 'uploads' })).toBe(`uploads/ab12cd34/\n${PATH}`);
    expect(await dm('search_files', { text: 'zebra', path: PATH })).toBe(`${PATH}:1: a zebra`);
    await dm('edit_file', { path: PATH, old: 'a zebra', new: 'two zebras' });
    await dm('write_file', { path: 'uploads/ab12cd34/more/notes.txt', content: 'zebra notes' });
    expect(await dm('read_file', { path: `./x/../${PATH}` })).toContain('two zebras');
    expect(await dm('search_files', { text: 'notes' })).toContain('uploads/ab12cd34/more/notes.txt:1');
    await dm('send_file', { path: PATH });
    expect(saved.map(String)).toEqual(['two zebras']);

    expect(await channel('list_files', {})).toBe('No files.');
    expect(await channel('search_files', { text: 'zebra' })).toBe('No matches.');
    expect(await channel('read_file', { path: PATH })).toContain('does not exist');
  });

  test.runIf(hasSandbox)('the shell finds it at the same path, and leaves no trace of it', async () => {
    const { as, root } = await installation(options);
    const command = `cat ${PATH}; echo ' foal' >> ${PATH}; ln -s ../../top.txt uploads/ab12cd34/up; echo high > top.txt`;
    expect(await as({})('run_bash', { command })).toBe('a zebra');
    expect(await as({})('read_file', { path: PATH })).toContain('a zebra foal');
    expect(await as({})('read_file', { path: 'uploads/ab12cd34/up' })).toContain('high');
    expect(existsSync(join(root, 'uploads'))).toBe(false);
    const search = 'grep -rs zebra .; find . -name "ab12*"; true';
    expect(await as({ sessionId: 'channel' })('run_bash', { command: search })).toBe('[No output.]');
  });

  test('what one agent or one personal turn does to an upload reaches nobody else', async () => {
    const { as } = await installation(options);
    await as({})('edit_file', { path: PATH, old: 'zebra', new: 'lion' });
    await as({ person: 'ann' })('edit_file', { path: PATH, old: 'lion', new: 'letter' });
    expect(await as({ agent: 'two' })('read_file', { path: PATH })).toContain('a zebra');
    expect(await as({ person: 'bob' })('read_file', { path: PATH })).toContain('a lion');
    expect(await as({})('read_file', { path: PATH })).toContain('a lion');
    expect(await as({ person: 'ann' })('read_file', { path: PATH })).toContain('a letter');
  });

  test('removing a conversation leaves none of its files', async () => {
    const { as, state, dir } = await installation(options);
    for (const owner of [{}, { agent: 'two' }, { person: 'ann' }]) await as(owner)('list_files', {});
    await removeFolders(state, 'dm');
    expect((await readdir(dir, { recursive: true })).filter((path) => /pay|\/dm/.test(path))).toEqual([]);
  });
});

test("an operator's own uploads folder stays within reach, and writable", async () => {
  const { as, read } = await installation({ shared: true, files: { 'work/uploads/logo.txt': 'a logo' } });
  expect(await as({})('list_files', { path: 'uploads' })).toBe(`uploads/ab12cd34/\nuploads/logo.txt\n${PATH}`);
  await as({})('write_file', { path: 'uploads/new.txt', content: 'new' });
  expect(await read('work/uploads/new.txt')).toBe('new');
  if (!hasSandbox) return;
  const command = `cat uploads/logo.txt ${PATH}; mv uploads/new.txt uploads/old.txt`;
  expect(await as({})('run_bash', { command })).toBe('a logoa zebra');
  expect(await as({ sessionId: 'channel' })('list_files', {})).toBe('uploads/\nuploads/logo.txt\nuploads/old.txt');
});

test('two agents of one conversation have a private workspace each', async () => {
  const { as } = await installation();
  for (const agent of ['one', 'two']) await as({ agent })('write_file', { path: `${agent}.txt`, content: 'x' });
  for (const agent of ['one', 'two'])
    expect(await as({ agent })('list_files', { name: '*.txt' })).toBe(`${agent}.txt\n${PATH}`);
});

test("a personal copy takes later changes of the agent's folder, and keeps its own", async () => {
  const { as, tick, context } = await installation();
  const [anyone, ann] = [as({}), as({ person: 'ann' })];
  for (const path of ['gone', 'hers', 'theirs']) await anyone('write_file', { path, content: 'v1' });
  await tick();
  await ann('write_file', { path: 'hers', content: 'v2 by ann' });
  await rm(join(context.workspace, 'gone'));
  await tick();
  for (const path of ['theirs', 'new']) await anyone('write_file', { path, content: 'v2' });
  expect(await ann('search_files', { text: 'v' })).toBe('hers:1: v2 by ann\nnew:1: v2\ntheirs:1: v2');
  expect(await anyone('search_files', { text: 'ann' })).toBe('No matches.');
});

test('a file that is sent again replaces the edited one', async () => {
  const { as, state, context } = await installation();
  await as({})('write_file', { path: PATH, content: 'spoilt' });
  await utimes(join(context.workspace, PATH), 1, 1);
  await saveUpload(state, 'dm', UPLOAD, Buffer.from('a zebra'));
  expect(await as({})('read_file', { path: PATH })).toContain('a zebra');
});

test('an upload is never written through a link that stands in its place', async () => {
  const { as, state, context, root } = await installation();
  await as({})('list_files', {});
  await rm(join(context.workspace, 'uploads'), { recursive: true });
  await symlink(root, join(context.workspace, 'uploads'));
  await saveUpload(state, 'dm', UPLOAD, Buffer.from('a zebra'));
  expect(await as({})('read_file', { path: PATH })).toContain('leads out');
  expect(await readdir(root)).toEqual([]);
});
