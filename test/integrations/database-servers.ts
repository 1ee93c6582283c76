// A real Postgres and a real PgBouncer on loopback, each for one test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { startCluster } from '../../libs/store/cluster/cluster.js';
import { nonRootPrefix } from '../../libs/store/cluster/os-user.js';
import { query } from '../support/postgres.js';
import { freePort } from '../support/redis.js';
import { pathOf } from './programs.js';

async function folder() {
  const dir = await mkdtemp(join(tmpdir(), 'agate-database-'));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  return dir;
}

/** `rules` are the lines of pg_hba.conf for TCP. `admin` runs a statement as the superuser, over the Unix socket. */
export async function startTlsPostgres({ caFile, certFile, keyFile }, rules) {
  const dataDir = await folder();
  const port = await freePort();
  const hba_file = join(dataDir, 'hba');
  await writeFile(hba_file, ['local all all trust', ...rules, ''].join('\n'));
  const tls = { ssl: 'on', ssl_ca_file: caFile, ssl_cert_file: certFile, ssl_key_file: keyFile };
  const settings = { listen_addresses: '127.0.0.1,127.0.0.2', port, hba_file, fsync: 'off', ...tls };
  const cluster = await startCluster({ dataDir, postgresBin: process.env.AGATE_POSTGRES_BIN }, silentLog, { settings });
  const url = new URL(cluster.url);
  onTestFinished(async () => {
    await cluster.stop();
    await rm(url.searchParams.get('host'), { recursive: true, force: true });
  });
  url.port = port;
  return { port, admin: (sql) => query(url.href, sql) };
}

/** Stands before the database of `direct`, with PgBouncer's defaults but for `settings`. Gives the URL that leads through it. */
export async function startPgBouncer(direct, settings = {}) {
  const dir = await folder();
  const port = await freePort();
  const server = new URL(direct);
  const lines = Object.entries({
    listen_addr: '127.0.0.1',
    listen_port: port,
    unix_socket_dir: '',
    auth_file: 'users',
    ...settings,
  }).map(([name, value]) => `${name} = ${value}`);
  const database = `host=${server.searchParams.get('host')} port=${server.port} dbname=${server.pathname.slice(1)}`;
  await writeFile(join(dir, 'ini'), ['[databases]', `pooled = ${database}`, '[pgbouncer]', ...lines, ''].join('\n'));
  await writeFile(join(dir, 'users'), `"${server.username}" "pooler-password"\n`);

  // Like Postgres, it refuses to run as root.
  const [program, ...args] = [...(await nonRootPrefix(dir)), await pathOf('pgbouncer'), '--quiet', 'ini'];
  const pooler = spawn(program, args, { cwd: dir, stdio: 'inherit' });
  const exited = once(pooler, 'exit');
  onTestFinished(async () => {
    pooler.kill('SIGKILL');
    await exited;
  });
  const url = `postgresql://${server.username}:pooler-password@127.0.0.1:${port}/pooled`;
  await vi.waitFor(() => query(url, 'SELECT'), { timeout: 30_000 });
  return url;
}
