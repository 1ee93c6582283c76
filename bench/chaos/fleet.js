// Postgres, Redis, two gateways and the workers, as real processes. Each has links of its own to the two servers.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LOG_CHARACTERS, spawnAgate, treeOf } from '../../test/support/agate-process.js';
import { startRedis } from '../../test/support/redis.js';
import { startLink } from './links.js';
import { WEBHOOK_ENV } from './sender.js';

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

/** One place in the fleet. Like a container runtime, it starts a process again that has ended by itself. */
function member({ program, dir, crashes, kills }, role, name, env) {
  let current;
  let isWanted = false;
  // A log that is full has lost its first lines.
  const hasRun = ({ log }) => log().includes(RUNNING) || log().length === LOG_CHARACTERS;
  const isRunning = () => current.isAlive() && hasRun(current);

  function start() {
    const started = spawnAgate(dir, env, [role], program);
    current = started;
    isWanted = true;
    started.exited.then(([code, signal]) => {
      appendFileSync(join(dir, `${name}.log`), `${started.log()}--- ended with ${signal ?? code}\n`);
      if (!isWanted || current !== started) return;
      const wasMeantTo = kills.entries().some(({ pid }) => pid === started.pid);
      if (hasRun(started) && !wasMeantTo) crashes.push(`${name} ended by itself, with ${signal ?? code}`);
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
    consoleUrl: () => /"console":"(.*?)"/.exec(current.log())?.[1],
    kill: () => end('kill'),
    stop: () => end('stop'),
    signal: (signal) => current.signal(signal),
    owns: (pid) => treeOf(current.pid).includes(pid),
    isActive: () => current.log().lastIndexOf('now the active one') > current.log().lastIndexOf('lost its lease'),
  };
}

/** Gives the links of one process, and the variables that make it use them. */
async function linksTo(postgres, redis, defer) {
  const [database, queue] = [new URL(postgres.url), new URL(redis.url)];
  const links = {
    postgres: await startLink({ path: join(database.searchParams.get('host'), `.s.PGSQL.${database.port}`) }),
    redis: await startLink({ host: queue.hostname, port: Number(queue.port) }),
  };
  for (const link of Object.values(links)) defer(link.close);
  database.searchParams.delete('host');
  database.host = `127.0.0.1:${links.postgres.port}`;
  queue.port = links.redis.port;
  return { links, urls: { DATABASE_URL: database.href, REDIS_URL: queue.href } };
}

/** Only the gateways get the messengers' tokens, and only the workers the model's key. */
export async function startFleet({ dist, program, dir, workerCount, gatewayEnv, workerEnv, kills, defer }) {
  const postgres = await startPostgres(dist, dir);
  defer(postgres.stop);
  const redis = await startRedis();
  defer(redis.stop);

  const crashes = [];
  const hire = (role, count, env) =>
    Promise.all(
      Array.from({ length: count }, async (_, position) => {
        const { links, urls } = await linksTo(postgres, redis, defer);
        const name = `${role}-${position + 1}`;
        return { ...member({ program, dir, crashes, kills }, role, name, { ...urls, ...WEBHOOK_ENV, ...env }), links };
      }),
    );
  const gateways = await hire('gateway', 2, gatewayEnv);
  const workers = await hire('worker', workerCount, { ...workerEnv, DRILL_KILLS: kills.path });
  const members = [...workers, ...gateways];
  defer(() => Promise.all(members.map((each) => each.kill())));
  return { postgres, redis, gateways, workers, members, crashes };
}
