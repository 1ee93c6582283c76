import { existsSync } from 'node:fs';
import { callsOnce, FINAL_FAIL, promptOf } from '../../support/bot.js';
import { never, test, WAYS, WRITE, withWorkspace } from './desk.js';

const PROMPT = /> $/;
const lastSaid = (request) => request.messages.findLast(({ role }) => role === 'user').text;
/** Makes the call once in each turn that asks for it. */
const onRequest = (call) => (request, n) =>
  request.messages.at(-1).role === 'user' && lastSaid(request).includes('do it')
    ? { toolCalls: [{ name: call[0], input: call[1] }] }
    : { text: `**answer${n}**\u001b[2J` };

test.concurrent.for(WAYS)('a chat in %s mode', async ([mode, daemon], { desk, expect }) => {
  const s = await desk({ daemon, main: onRequest(WRITE), config: withWorkspace() });
  const pty = s.pty('chat');
  const left = '\x1b[D';
  await pty.answer(PROMPT, `<👍>${left.repeat(2)}a \x1b[200~first line\rsecond line\x1b[201~, `);
  await pty.sees(/\nanswer1/);
  expect(lastSaid(s.asked('main')[0])).toContain('<a first line\nsecond line, 👍>');
  expect(s.asked('main')[0].tools.map(({ name }) => name)).toContain('run_bash');

  await pty.answer(PROMPT, 'do it');
  await pty.answer(/"note.txt".*Allow\?/s);
  await pty.sees(/write_file: denied.*answer3/s);
  expect(existsSync(`${s.dir}/work/note.txt`)).toBe(false);

  await pty.answer(PROMPT, '\x1b[A');
  await pty.answer(/Allow\?/, 's');
  await pty.sees(/write_file: done.*answer5/s);
  await pty.answer(PROMPT, 'do it again');
  expect((await pty.sees(/.*answer7/s))[0]).not.toContain('Allow?');
  expect(await s.read('work/note.txt')).toBe('hello');
  await pty.answer(PROMPT, '/why');
  await pty.sees(/the judge passed it/);

  s.main = never;
  await pty.answer(PROMPT, 'take your time');
  await s.until(() => s.asked('main').length === 8);
  pty.type('\x03');
  await pty.sees(/Stopped\./);
  pty.type('\x03');
  expect(await pty.exited).toBe(0);
  expect((await s.events('turn_started')).map((event) => event.mode)).toEqual(Array(5).fill(mode));
  expect(await s.sql('SELECT FROM outbox')).toEqual([]);
});

test.concurrent('an edit is shown as a diff, and neither typing ahead nor the end of input allows it', async ({
  desk,
  expect,
}) => {
  const edit = ['edit_file', { path: 'a.txt', old: 'keep\nold', new: 'keep\nnew' }];
  const s = await desk({ main: callsOnce(edit), config: withWorkspace(), files: { 'work/a.txt': 'keep\nold\n' } });
  const pty = s.pty('chat');
  await pty.answer(PROMPT, 'edit it\ry');
  await pty.sees(/ {4}keep\n {2}- old\n {2}\+ new.*Allow\?/s);
  pty.type('\x04');
  expect(await pty.exited).toBe(0);
  expect(await s.events('decision')).toMatchObject([{ decision: { action: 'deny' } }]);
  expect(await s.read('work/a.txt')).toBe('keep\nold\n');
});

test.concurrent('the calls of a batch are asked about one by one, and a no can carry a reason', async ({
  desk,
  expect,
}) => {
  const write = (path) => ['write_file', { path, content: 'hello' }];
  const s = await desk({ main: callsOnce(write('a.txt'), write('b.txt')), config: withWorkspace() });
  const pty = s.pty('chat');
  await pty.answer(PROMPT, 'write them');
  await pty.answer(/"a.txt".*Allow\?/s, 'No, Wrong folder');
  await pty.answer(/"b.txt".*Allow\?/s, 'y');
  await pty.sees(/alldone/);
  expect(promptOf(s.asked('main')[1])).toContain('>Wrong folder</quote>');
  expect(['a', 'b'].map((name) => existsSync(`${s.dir}/work/${name}.txt`))).toEqual([false, true]);
});

test.concurrent('a hold that `ask` has left is decided in a resumed chat, which knows what was said', async ({
  desk,
  expect,
}) => {
  const s = await desk({ judge: () => FINAL_FAIL });
  const { sessionId } = JSON.parse((await s.cli('ask', '--json', 'the first question')).stdout);
  const pty = s.pty('chat', '--resume', sessionId);
  await pty.answer(/the first question.*Held answer.*unsupported claim.*answer1.*Later: /s, '2');
  await pty.answer(/change\? > /, 'be brief');
  await pty.answer(/answer2.*Later: /s, 'approve');
  await pty.sees(/\nanswer2\n/);
  expect(promptOf(s.asked('main')[1])).toMatch(/the first question.*be brief/s);
  expect((await s.events('outcome')).at(-1).outcome).toMatchObject({ by: 'release' });

  await pty.answer(PROMPT, 'another');
  await pty.sees(/Later: /);
  pty.type('\x03');
  expect((await pty.sees(/.*Stopped\./s))[0]).not.toContain('Left open');
});

test.concurrent('a daemon starts beside an open chat, and a later chat outlives it', async ({ desk, expect }) => {
  const s = await desk({ privateCluster: true, process: true });
  const first = s.pty('chat');
  await first.sees(/in this process/);
  await s.startDaemon();
  expect(await s.cli('start')).toMatchObject({ code: 1, stderr: expect.stringContaining('already running') });
  await first.answer(PROMPT, 'one');
  await first.answer(/answer1/, '/exit');
  await first.exited;
  await s.sees(s.open('two'), 'answer2');

  const second = s.pty('chat', '--resume');
  await second.sees(/through the running daemon.*answer1.*> $/s);
  await s.bot.stop();
  await second.answer(/^/, 'three');
  await second.answer(/was lost.*in this process.*> $/s, 'three');
  await second.sees(/answer3/);
});
