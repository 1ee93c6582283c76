// A real tinyproxy on loopback, which wants a login and hands all that it takes to the proxy `upstream`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { freePort } from '../support/redis.js';
import { untilListening } from './listening.js';
import { pathOf } from './programs.js';

export const PASSWORD = 'open-sesame-42';

/** Runs until the test ends. `tunnels` gives the host and port of each tunnel that it has been asked for. */
export async function startTinyproxy(upstream) {
  const dir = await mkdtemp(join(tmpdir(), 'agate-tinyproxy-'));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  const port = await freePort();
  const settings = [`Port ${port}`, 'Listen 127.0.0.1', 'Timeout 600', 'MaxClients 200', 'LogLevel Connect'];
  const config = [...settings, `BasicAuth agate ${PASSWORD}`, `Upstream http ${upstream}`, ''];
  await writeFile(join(dir, 'tinyproxy.conf'), config.join('\n'));

  const tinyproxy = spawn(await pathOf('tinyproxy'), ['-d', '-c', join(dir, 'tinyproxy.conf')]);
  let log = '';
  for (const output of [tinyproxy.stdout, tinyproxy.stderr]) output.on('data', (data) => (log += data));
  const exited = once(tinyproxy, 'exit');
  onTestFinished(async () => {
    tinyproxy.kill('SIGKILL');
    await exited;
  });
  await untilListening(port);

  return {
    host: `127.0.0.1:${port}`,
    url: `http://agate:${PASSWORD}@127.0.0.1:${port}`,
    tunnels: () => [...log.matchAll(/: CONNECT (\S+) HTTP/g)].map(([, target]) => target),
  };
}
