import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { findProgram } from '../../libs/programs/find.js';

/** Ends the server when descriptor 3 closes, so that it cannot outlive a test process that was killed. */
const TETHER = '(read _ <&3; kill $$) >/dev/null 2>&1 & exec "$@"';

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function serve(port: number, more: string[]) {
  const program = await findProgram('redis-server');
  if (!program) throw new Error('redis-server is not installed. Run `agate setup --redis`, as `npm test` does.');
  const args = [program, '--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dbfilename', `none-${port}`];
  const child = spawn('/bin/sh', ['-c', TETHER, 'sh', ...args, ...more], {
    cwd: tmpdir(),
    env: { LC_ALL: 'C' },
    stdio: ['ignore', 'pipe', 'inherit', 'pipe'],
  });
  const exited = once(child, 'exit');
  let output = '';
  await new Promise((resolve, reject) => {
    child.stdout.on('data', (chunk) => {
      output += chunk;
      if (output.includes('Ready to accept connections')) resolve(undefined);
    });
    exited.then(() => reject(new Error(`Redis did not start:\n${output}`)), reject);
  });
  return async () => {
    child.stdio[3].destroy();
    await exited;
  };
}

/** A real Redis that saves nothing: after `stop()` and `start()` it is empty, on the same port. `more` are its flags. */
export async function startRedis(more: string[] = []) {
  const port = await freePort();
  let end = await serve(port, more);
  return {
    url: `redis://127.0.0.1:${port}`,
    stop: () => end(),
    async start() {
      await end();
      end = await serve(port, more);
    },
    async flush() {
      const socket = connect(port, '127.0.0.1');
      socket.write('FLUSHALL\r\n');
      const [reply] = await once(socket, 'data');
      socket.destroy();
      if (String(reply) !== '+OK\r\n') throw new Error(`Redis answered FLUSHALL with ${reply}`);
    },
  };
}
