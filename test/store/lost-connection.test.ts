import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { openStore } from '../../libs/store/store.js';
import { isDatabaseUnavailable } from '../../libs/store/unavailable.js';

/** A short message in the protocol of Postgres. */
const message = (type, body) => `${type}\0\0\0${String.fromCharCode(4 + body.length)}${body}`;
const [WELCOME, READY] = [message('R', '\0\0\0\0'), message('Z', 'I')];
const SHUTTING_DOWN = message('E', 'SFATAL\0C57P01\0Mterminating connection\0\0');

test('a server that ends just as a connection is handed out fails the transaction, and not the process', async () => {
  const server = createServer((socket) => {
    socket.on('error', () => {}).once('data', () => socket.end(WELCOME + READY + SHUTTING_DOWN));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const store = openStore(`postgresql://agate@127.0.0.1:${server.address().port}/agate?sslmode=disable`, silentLog);
  onTestFinished(() => store.close().then(() => server.close()));

  const failure = await store.prisma.$transaction(async () => {}).catch((error) => error);
  expect(isDatabaseUnavailable(failure)).toBe(true);
});
