import { copyFolders } from '../../../libs/store/backup/copy.js';
import { findSandbox } from '../../../libs/tools/shell/sandbox.js';
import { callsOnce, toolResults } from '../../support/bot.js';
import { test } from '../office.js';
import { bindings, fileOf, holding, turn } from './bot.js';

const hasSandbox = 'bwrap' in (await findSandbox());
const PAY = fileOf('pay.txt', 'a zebra');
const READ = ['read_file', { path: PAY.path }];
const SEARCH = ['search_files', { text: 'zebra' }];
const GREP = hasSandbox ? [['run_bash', { command: 'grep -rl zebra . || echo No matches.' }]] : [];

test.concurrent('with a shared workspace, a file stays in its conversation and goes with it', async ({
  startBot,
  expect,
}) => {
  const agents = { default: { workspace: 'work', tools: { allow: ['run_bash', 'delegate_task'] } } };
  const files = { 'work/uploads/logo.txt': 'a logo', 'saved/.keep': '' };
  const s = await startBot('slack', { config: (chat) => ({ agents, bindings: bindings(chat) }), files });
  s.subAgent = (request) =>
    toolResults(request).length > 0 ? { text: toolResults(request)[0].text } : callsOnce(READ)(request);

  const dm = await turn(s, { dm: true, files: [PAY] }, [
    ['delegate_task', { tasks: ['read it'] }],
    READ,
    SEARCH,
    ...GREP,
  ]);
  expect(dm.results).toEqual([
    ...Array(2).fill(expect.stringContaining('a zebra')),
    ...[SEARCH, ...GREP].map(() => expect.stringContaining(PAY.path)),
  ]);
  const channel = await turn(s, {}, [['list_files', {}], READ, SEARCH, ...GREP]);
  expect(channel.results.map((text) => text.trim())).toEqual([
    'uploads/\nuploads/logo.txt',
    expect.stringContaining('does not exist'),
    ...[SEARCH, ...GREP].map(() => 'No matches.'),
  ]);

  await copyFolders(`${s.dir}/.agate`, `${s.dir}/saved`);
  expect(await holding(`${s.dir}/saved`, 'zebra')).toEqual(await holding(`${s.dir}/.agate`, 'zebra'));
  expect(await s.cli('data', 'erase', `slack:${s.people.asker}`, '--yes')).toMatchObject({ code: 0 });
  expect((await holding(s.dir, 'zebra')).filter((path) => !path.startsWith('saved/'))).toEqual([]);
});

test.concurrent('two agents in one thread see its uploads, and not what the other wrote', async ({
  startBot,
  expect,
}) => {
  const agent = { tools: { allow: ['write_file'] } };
  const s = await startBot('slack', {
    config: (chat) => ({ agents: { default: agent, finance: agent }, bindings: bindings(chat, 'finance') }),
  });
  const { thread } = await turn(s, { files: [PAY] }, [['write_file', { path: 'books.txt', content: 'zebra sums' }]]);
  expect((await turn(s, { thread, user: s.people.stranger }, [SEARCH])).results).toEqual([`${PAY.path}:1: a zebra`]);
  expect((await turn(s, { thread }, [SEARCH])).results[0]).toContain('books.txt');
});

test.concurrent('what a turn writes after it has seen personal data is kept from the next person', async ({
  startBot,
  office,
  expect,
}) => {
  const s = await startBot('slack', {
    config: (chat) => ({ ...office.config({ allow: ['office__mail', 'write_file'] }), bindings: bindings(chat) }),
  });
  const write = (path) => ['write_file', { path, content: 'zebra' }];
  const list = ['list_files', { name: '*.txt' }];
  const { thread } = await turn(s, {}, [write('before.txt')], [['office__mail', {}]], [write('letter.txt')]);
  const other = await turn(s, { thread, user: s.people.stranger }, [write('later.txt'), list]);
  expect(other.results[1]).toBe('before.txt\nlater.txt');
  const withOwnMail = await turn(s, { thread, user: s.people.reviewer }, [['office__mail', {}]], [list]);
  expect(withOwnMail.results).toEqual(['before.txt\nlater.txt']);
  expect((await turn(s, { thread }, [list])).results).toEqual(['before.txt\nlater.txt\nletter.txt']);
});
