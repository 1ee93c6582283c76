import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { OperatorError } from '../../libs/core/errors.js';
import { silentLog } from '../../libs/core/log.js';
import { ClusterInUseError, findCluster, startCluster } from '../../libs/store/cluster/cluster.js';
import { appendLine, MAX_LOG_BYTES } from '../../libs/store/cluster/server-log.js';
import { query } from '../support/postgres.js';

const postgresBin = process.env.AGATE_POSTGRES_BIN;
const onLinux = process.platform === 'linux';
const scratch = fs.mkdtempSync(join(tmpdir(), 'agate-'));
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });
const socketFolder = (url) => new URL(url).searchParams.get('host');
const pidFile = (dataDir) => join(dataDir, 'postgres/data/postmaster.pid');
const serverPid = (dataDir) => Number.parseInt(fs.readFileSync(pidFile(dataDir), 'utf8'), 10);

/** Owns a cluster as `agate start` does. On Ctrl-C it still writes to it, and only then stops it. */
const OWNER = `
  import pg from 'pg';
  import { startCluster } from './libs/store/cluster/cluster.ts';
  const [dataDir, postgresBin] = process.argv.slice(2);
  const cluster = await startCluster({ dataDir, postgresBin: postgresBin || undefined }, { info() {}, error() {} });
  const client = new pg.Client(cluster.url);
  await client.connect();
  process.on('SIGINT', async () => {
    await client.query("SELECT pg_sleep(0.1); INSERT INTO notes VALUES ('drained')");
    await client.end();
    await cluster.stop();
  });
  console.log(cluster.url);`;
const ownerFile = join(import.meta.dirname, `../../node_modules/.cache/cluster-owner-${process.pid}.mjs`);

beforeAll(() => {
  const stdin = { contents: OWNER, resolveDir: join(import.meta.dirname, '../..') };
  buildSync({ stdin, outfile: ownerFile, bundle: true, packages: 'external', format: 'esm', platform: 'node' });
});
afterAll(() => {
  fs.rmSync(ownerFile);
  fs.rmSync(scratch, { recursive: true });
});

function spawnOwner(dataDir) {
  const child = spawn(process.execPath, [ownerFile, dataDir, postgresBin ?? ''], {
    env: { PATH: process.env.PATH, HOME: dataDir },
    stdio: ['ignore', 'pipe', 'inherit'],
    detached: true,
  });
  const exited = once(child, 'exit');
  const kill = () => {
    child.kill('SIGKILL');
    return exited;
  };
  onTestFinished(kill);
  return { pid: child.pid, exited, kill, url: once(child.stdout, 'data').then((line) => String(line).trim()) };
}

/** Kills the shell that would stop the server after its owner. */
function cutTether(owner) {
  const stats = execFileSync('/bin/sh', ['-c', 'cat /proc/[0-9]*/stat 2>/dev/null; true'], { encoding: 'utf8' });
  process.kill(Number(new RegExp(`^(\\d+) \\(sh\\) \\w ${owner.pid} `, 'm').exec(stats)[1]), 'SIGKILL');
}

async function start(dataDir, settings?) {
  const cluster = await startCluster({ dataDir, postgresBin }, silentLog, { settings });
  onTestFinished(cluster.stop);
  // Postgres logs that it is ready a moment before it says so in its pid file, which is where others look.
  await until(async () => expect(await findCluster({ dataDir })).toBeDefined());
  return cluster;
}

describe('a cluster that exists', () => {
  const dataDir = join(scratch, 'a b,"é"%');
  const write = (url, text) => query(url, 'INSERT INTO notes VALUES ($1)', [text]);
  const has = async (url, text) => (await query(url, 'SELECT FROM notes WHERE text = $1', [text])).length === 1;

  beforeAll(async () => {
    const cluster = await startCluster({ dataDir, postgresBin }, silentLog);
    await query(cluster.url, 'CREATE TABLE notes (text text PRIMARY KEY)').finally(cluster.stop);
  });

  test('keeps Unicode across a stop, at the same URL, and is found only while it runs', async () => {
    const first = await start(dataDir);
    await write(first.url, '한글 🪨');
    expect(await findCluster({ dataDir })).toBe(first.url);
    await first.stop();
    expect(await findCluster({ dataDir })).toBeUndefined();
    await start(dataDir);
    expect(await query(first.url, 'SELECT length(text) FROM notes WHERE text = $1', ['한글 🪨'])).toEqual([
      { length: 4 },
    ]);
  });

  test('is durable, opens no port, and is closed to other users', async () => {
    const { url } = await start(dataDir);
    const show = async (name) => (await query(url, `SHOW ${name}`))[0][name];
    const names = ['fsync', 'synchronous_commit', 'full_page_writes', 'listen_addresses'];
    expect(await Promise.all(names.map(show))).toEqual(['on', 'on', 'on', '']);
    expect(fs.statSync(socketFolder(url)).mode & 0o777).toBe(0o700);
  });

  test('is closed again after a copy opened its folders to others', async () => {
    const folders = [join(dataDir, 'postgres'), join(dataDir, 'postgres/data')];
    for (const folder of folders) fs.chmodSync(folder, 0o777);
    await start(dataDir);
    expect(folders.map((folder) => fs.statSync(folder).mode & 0o777)).toEqual([0o700, 0o700]);
  });

  test('refuses a second owner, also through a link, and leaves the first alone', async () => {
    const { url } = await start(dataDir);
    const pid = serverPid(dataDir);
    fs.symlinkSync(dataDir, join(scratch, 'link'));
    await expect(start(join(scratch, 'link'))).rejects.toThrow(ClusterInUseError);
    expect(await findCluster({ dataDir: join(scratch, 'link') })).toBe(url);
    expect(serverPid(dataDir)).toBe(pid);
  });

  test('comes back at the same URL each time that it dies', async () => {
    const { url } = await start(dataDir);
    for (const signal of ['SIGKILL', 'SIGINT']) {
      await write(url, signal);
      const pid = serverPid(dataDir);
      process.kill(pid, signal);
      await until(async () => {
        expect(serverPid(dataDir)).not.toBe(pid);
        expect(await has(url, signal)).toBe(true);
      });
    }
  });

  test('outlasts Ctrl-C until its owner has finished', async () => {
    const owner = spawnOwner(dataDir);
    await owner.url;
    process.kill(-owner.pid, 'SIGINT');
    expect(await owner.exited).toEqual([0, null]);
    expect(fs.existsSync(pidFile(dataDir))).toBe(false);
    expect(await has((await start(dataDir)).url, 'drained')).toBe(true);
  });

  test('shuts down in good order when its owner is killed', async () => {
    const owner = spawnOwner(dataDir);
    await owner.url;
    await owner.kill();
    await until(() => expect(fs.existsSync(pidFile(dataDir))).toBe(false));
  });

  test.runIf(onLinux)('is taken over when it has outlived its owner after all', async () => {
    const owner = spawnOwner(dataDir);
    await write(await owner.url, 'orphan');
    const orphan = serverPid(dataDir);
    cutTether(owner);
    await owner.kill();
    expect(await has((await start(dataDir)).url, 'orphan')).toBe(true);
    expect(serverPid(dataDir)).not.toBe(orphan);
  });

  test.runIf(onLinux)('starts after everything was killed, and spares the program that now has its pid', async () => {
    const owner = spawnOwner(dataDir);
    const url = await owner.url;
    await write(url, 'killed');
    const pid = serverPid(dataDir);
    cutTether(owner);
    await owner.kill();
    process.kill(pid, 'SIGKILL');
    await until(async () => expect(await findCluster({ dataDir })).toBeUndefined());

    const bystander = spawn('sleep', ['60']);
    onTestFinished(() => void bystander.kill());
    for (const file of [pidFile(dataDir), join(socketFolder(url), '.s.PGSQL.5432.lock')]) {
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/^\d+/, String(bystander.pid)));
    }
    expect(await has((await start(dataDir)).url, 'killed')).toBe(true);
    expect(bystander.signalCode).toBeNull();
  });

  test('keeps the values of failed statements out of its log', async () => {
    const { url, stop } = await start(dataDir);
    await write(url, 'private words');
    await expect(write(url, 'private words')).rejects.toThrow(/duplicate/);
    await expect(query(url, 'SELECT $1::int', ['private words'])).rejects.toThrow(/private words/);
    await stop();
    const log = fs.readFileSync(join(dataDir, 'postgres/server.log'), 'utf8');
    expect(log).toContain('database system is shut down');
    expect(log).not.toContain('private words');
  });

  test('quotes why it did not start, and can be started afterwards', async () => {
    await expect(start(dataDir, { work_mem: 'plenty' })).rejects.toThrow(/did not start.*"work_mem": "plenty"/s);
    expect((await start(dataDir)).url).toBe(await findCluster({ dataDir }));
  });

  test.runIf(process.geteuid() === 0)('runs as root where there are no user namespaces', async () => {
    const copy = join(scratch, 'copy');
    execFileSync('cp', ['-Rp', dataDir, copy]);
    fs.writeFileSync(join(scratch, 'unshare'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    vi.stubEnv('PATH', `${scratch}:${process.env.PATH}`);
    onTestFinished(() => vi.unstubAllEnvs());
    const { url, stop } = await start(copy);
    await write(url, 'as nobody');
    expect(fs.statSync(pidFile(copy)).uid).toBe(65534);
    await stop();
    vi.unstubAllEnvs();
    expect(await has((await start(copy)).url, 'as nobody')).toBe(true);
  });
});

test('of simultaneous first starts one wins, under a path too long for a socket', async () => {
  const dataDir = join(scratch, 'long '.repeat(30), 'data');
  const results = await Promise.allSettled([start(dataDir), start(dataDir), start(dataDir)]);
  expect(results.filter(({ reason }) => reason instanceof ClusterInUseError)).toHaveLength(2);
  const { url, stop } = results.find(({ value }) => value).value;
  expect(await findCluster({ dataDir })).toBe(url);
  expect(await query(url, 'SELECT 1 AS n')).toEqual([{ n: 1 }]);
  expect(fs.statSync(socketFolder(url)).mode & 0o777).toBe(0o700);
  await stop();
  fs.rmdirSync(socketFolder(url));
});

test('a first start that was killed half way is begun again', async () => {
  const dataDir = join(scratch, 'half');
  const owner = spawnOwner(dataDir);
  const begun = ['draft', 'data'].map((name) => join(dataDir, 'postgres', name, 'global/pg_control'));
  await until(() => expect(begun.some(fs.existsSync)).toBe(true));
  await owner.kill();
  expect(await query((await start(dataDir)).url, 'SELECT 1 AS n')).toEqual([{ n: 1 }]);
  expect(fs.existsSync(join(dataDir, 'postgres/draft'))).toBe(false);
});

test('data from a version that is not installed is named and left alone', async () => {
  const dataDir = join(scratch, 'future');
  const file = join(dataDir, 'postgres/data/PG_VERSION');
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, '99\n');
  await expect(start(dataDir)).rejects.toThrow(/only with Postgres 99/);
  expect(fs.readdirSync(dataDir, { recursive: true })).toHaveLength(3);
});

test('a link in place of the private folder is refused', async () => {
  const dataDir = fs.mkdtempSync(join(scratch, 'linked'));
  fs.symlinkSync(scratch, join(dataDir, 'postgres'));
  await expect(start(dataDir)).rejects.toThrow(/must be a real folder/);
});

test('a failure of initdb is quoted', async () => {
  const bin = fs.mkdtempSync(join(scratch, 'bin'));
  fs.writeFileSync(join(bin, 'postgres'), `#!/bin/sh\necho "postgres (PostgreSQL) 17.0"\n`, { mode: 0o755 });
  fs.writeFileSync(join(bin, 'initdb'), '#!/bin/sh\necho "No space left on device" >&2; exit 1\n', { mode: 0o755 });
  const starting = startCluster({ dataDir: join(scratch, 'full'), postgresBin: bin }, silentLog);
  await expect(starting).rejects.toThrow(/could not create.*No space left on device/s);
});

test('a data folder that cannot be made is an error for the operator', async () => {
  const dataDir = join(scratch, 'file');
  fs.writeFileSync(dataDir, '');
  await expect(start(dataDir)).rejects.toSatisfy((e) => e instanceof OperatorError && /AGATE_DATA_DIR/.test(e.message));
  expect(await findCluster({ dataDir })).toBeUndefined();
});

test('the log keeps its newest lines in two bounded files', () => {
  const folder = fs.mkdtempSync(join(scratch, 'log'));
  const file = join(folder, 'log');
  for (let line = 0; line < 50; line++) appendLine(file, 'x'.repeat(MAX_LOG_BYTES / 8 - 1));
  appendLine(file, 'newest');
  expect(fs.readdirSync(folder)).toEqual(['log', 'log.1']);
  expect(fs.statSync(`${file}.1`).size).toBe(MAX_LOG_BYTES);
  expect(fs.readFileSync(file, 'utf8').endsWith('newest\n')).toBe(true);
});
