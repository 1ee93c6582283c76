import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startLink } from '../../bench/chaos/links.js';

const ignore = () => {};

async function linkToEcho() {
  const echo = createServer((socket) => socket.on('error', ignore).pipe(socket));
  await once(echo.listen(0, '127.0.0.1'), 'listening');
  const link = await startLink({ host: '127.0.0.1', port: echo.address().port });
  onTestFinished(() => link.close().then(() => echo.close()));
  return { link, dial: () => connect(link.port, '127.0.0.1').setEncoding('utf8').on('error', ignore) };
}

async function ask(socket, text) {
  socket.write(text);
  return (await once(socket, 'data'))[0];
}

test('a cut link resets every connection until it is mended', async () => {
  const { link, dial } = await linkToEcho();
  const socket = dial();
  expect(await ask(socket, 'one')).toBe('one');
  link.set({ isCut: true });
  await expect(once(socket, 'data')).rejects.toThrow('ECONNRESET');
  await expect(once(dial(), 'data')).rejects.toThrow('ECONNRESET');
  link.set({});
  expect(await ask(dial(), 'two')).toBe('two');
});

test.for([{ isSilent: true }, { delayMs: 3_600_000 }])('with %o, what is sent arrives only later', async (state) => {
  const [{ link, dial }, other] = await Promise.all([linkToEcho(), linkToEcho()]);
  const socket = dial();
  await ask(socket, 'hello');
  link.set(state);
  const reply = ask(socket, 'late');
  expect(await Promise.race([reply, ask(other.dial(), 'prompt')])).toBe('prompt');
  link.set({});
  expect(await reply).toBe('late');
});
