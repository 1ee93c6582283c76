import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { StateConfig } from '../../../libs/config/config.js';
import { OperatorError } from '../../../libs/core/errors.js';
import type { Log } from '../../../libs/core/log.js';
import { repeat } from '../../../libs/core/loops.js';
import { childModule } from '../../../libs/core/package.js';
import { backoffMs, pause } from '../../../libs/core/time.js';
import { type Cluster, findCluster } from '../../../libs/store/cluster/cluster.js';
import { dial } from '../local/socket.js';

const WAIT_MS = 90_000;
const CHECK_EVERY_MS = 1000;

interface Tenancy extends Cluster {
  isLive(): Promise<boolean>;
}

const firstLine = (input: Readable): Promise<string | undefined> =>
  new Promise((resolve) => {
    const lines = createInterface(input).once('line', resolve);
    for (const source of [lines, input]) source.on('close', () => resolve(undefined)).on('error', () => {});
  });

async function joinKeeper({ dataDir }: StateConfig): Promise<Tenancy | undefined> {
  const socket = await dial(dataDir, 'keeper');
  if (!socket) return undefined;
  const closed = new Promise<void>((resolve) => socket.on('close', () => resolve()));
  const url = await firstLine(socket);
  if (url === undefined) return undefined;
  return {
    url,
    isLive: async () => !socket.closed,
    stop() {
      socket.end();
      return closed;
    },
  };
}

/** A cluster that `agate start` runs itself. It ends when the daemon does, whoever else is using it. */
async function joinDaemon(state: StateConfig): Promise<Tenancy | undefined> {
  const url = await findCluster(state);
  if (url === undefined) return undefined;
  // It may be a keeper's after all, which listens a moment after its cluster is ready.
  let kept = await joinKeeper(state);
  return {
    url,
    async isLive() {
      kept ??= await joinKeeper(state);
      return kept ? kept.isLive() : (await findCluster(state)) !== undefined;
    },
    stop: async () => kept?.stop(),
  };
}

async function startKeeper(state: StateConfig): Promise<Tenancy | undefined> {
  const { path, execArgv } = childModule('apps/cli/keeper/main');
  const args = [...execArgv, path, state.dataDir, ...(state.postgresBin ? [state.postgresBin] : [])];
  const env = { PATH: process.env.PATH };
  const keeper = spawn(process.execPath, args, { cwd: '/', env, stdio: ['pipe', 'pipe', 'ignore'], detached: true });
  keeper.unref();
  try {
    const problem = await firstLine(keeper.stdout);
    if (problem === undefined) throw new OperatorError(`The process that runs the database (${path}) did not start.`);
    if (problem !== '') throw new OperatorError(JSON.parse(problem));
    return await joinKeeper(state);
  } finally {
    keeper.stdin.destroy();
    keeper.stdout.destroy();
  }
}

async function moveIn(state: StateConfig): Promise<Tenancy> {
  const deadline = performance.now() + WAIT_MS;
  for (let tries = 1; performance.now() < deadline; tries++) {
    const tenancy = (await joinKeeper(state)) ?? (await joinDaemon(state)) ?? (await startKeeper(state));
    if (tenancy) return tenancy;
    await pause(backoffMs(tries, 200, 1000));
  }
  throw new OperatorError(`Another process holds the database in ${state.dataDir}, and does not start it. End it.`);
}

/** Moves in again whenever whoever runs the cluster has gone. Its URL stays the same. */
function stayIn(first: Tenancy, state: StateConfig, log: Log): Cluster {
  const leaving = new AbortController();
  let tenancy = first;
  const watch = repeat(
    { name: 'keep the database running', everyMs: CHECK_EVERY_MS, log, signal: leaving.signal },
    async () => {
      if (!(await tenancy.isLive())) tenancy = await moveIn(state);
    },
  );
  return {
    url: first.url,
    async stop() {
      leaving.abort();
      await watch.done;
      await tenancy.stop();
    },
  };
}

/** Uses the private cluster together with other processes, and has it started if none of them has. */
export const shareCluster = async (state: StateConfig, log: Log): Promise<Cluster> =>
  stayIn(await moveIn(state), state, log);

/** As `shareCluster`, but only if other commands are sharing one already. */
export async function joinSharedCluster(state: StateConfig, log: Log): Promise<Cluster | undefined> {
  const tenancy = await joinKeeper(state);
  return tenancy && stayIn(tenancy, state, log);
}
