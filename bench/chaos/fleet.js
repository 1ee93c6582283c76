// Postgres, Redis, two gateways and three workers, as real processes.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { spawnAgate, treeOf } from '../../test/support/agate-process.js';
import { startRedis } from '../../test/support/redis.js';

const RUNNING = 'Agate is running';

/** Kills a process only if it descends from this one. */
export function killOwn(pid) {
  if (treeOf(process.pid).includes(pid)) process.kill(pid, 'SIGKILL');
}

async function startPostgres(dist, dataDir) {
  const load = (path) => import(pathToFileURL(join(dist, path)).href);
  const [{ startCluster }, { silentLog }] = await Promise.all([
    load('libs/store/cluster/cluster.js'),
    load('libs/core/log.js'),
  ]);
  const state = { dataDir, postgresBin: process.env.AGATE_POSTGRES_BIN };
  const start = () => startCluster(state, silentLog, { settings: { max_connections: 200 } });
  let cluster = await start();
  return {
    url: cluster.url,
    stop: () => cluster.stop(),
    async start() {
      cluster = await start();
    },
    /** The cluster's own keeper starts it again. */
    kill: () => killOwn(Number.parseInt(readFileSync(join(dataDir, 'postgres/data/postmaster.pid'), 'utf8'), 10)),
  };
}

/** One place in the fleet. Like a container runtime, it starts a process again that could not start. */
function member({ program, dir, crashes }, role, name, env) {
  let current;
  let isWanted = false;
  const isRunning = () => current.isAlive() && current.log().includes(RUNNING);

  function start() {
    const started = spawnAgate(dir, env, [role], program);
    current = started;
    isWanted = true;
    started.exited.then(([code, signal]) => {
      appendFileSync(join(dir, `${name}.log`), `${started.log()}--- ended with ${signal ?? code}\n`);
      if (!isWanted || current !== started) return;
      if (started.log().includes(RUNNING)) crashes.push(`${name} ended by itself, with ${signal ?? code}`);
      start();
    });
  }

  function end(how) {
    isWanted = false;
    return current[how]();
  }

  start();
  return {
    name,
    start,
    isRunning,
    kill: () => end('kill'),
    stop: () => end('stop'),
    signal: (signal) => current.signal(signal),
    owns: (pid) => treeOf(current.pid).includes(pid),
    isActive: () => current.log().lastIndexOf('now the active one') > current.log().lastIndexOf('lost its lease'),
  };
}

/** Only the gateways get the messengers' tokens, and only the workers the model's key. */
export async function startFleet({ dist, program, dir, gatewayEnv, workerEnv, defer }) {
  const postgres = await startPostgres(dist, dir);
  defer(postgres.stop);
  const redis = await startRedis();
  defer(redis.stop);

  const crashes = [];
  const hire = (role, count, env) =>
    Array.from({ length: count }, (_, position) =>
      member({ program, dir, crashes }, role, `${role}-${position + 1}`, {
        DATABASE_URL: postgres.url,
        REDIS_URL: redis.url,
        ...env,
      }),
    );
  const gateways = hire('gateway', 2, gatewayEnv);
  const workers = hire('worker', 3, workerEnv);
  const members = [...workers, ...gateways];
  defer(() => Promise.all(members.map((each) => each.kill())));
  return { postgres, redis, gateways, workers, members, crashes };
}
