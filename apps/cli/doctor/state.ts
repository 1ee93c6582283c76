import type { StateConfig } from '../../../libs/config/config.js';
import { messageOf } from '../../../libs/core/errors.js';
import { type Finding, failed, ok, warning } from '../../../libs/core/finding.js';
import { describeRoom, nearestExisting, readDisk, whyUnwritable } from '../../../libs/health/disk.js';
import { findPostgres, OLDEST_POSTGRES } from '../../../libs/programs/find.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import { majorOf } from '../../../libs/store/cluster/layout.js';
import { reachDatabase } from '../../../libs/store/connection/reach.js';

const cannotWrite = (dataDir: string, code: string): string =>
  `${dataDir} cannot be written (${code}). Set AGATE_DATA_DIR to a folder of your own.`;

/** Whether the private cluster could be started. Starting it would change its files, and lock out `agate start`. */
async function checkStoppedCluster({ dataDir, postgresBin }: StateConfig): Promise<Finding> {
  const major = await majorOf(dataDir);
  const postgres = await findPostgres({ folder: postgresBin, major });
  if (!postgres) {
    const wanted = major ? `${major}, which made ${dataDir},` : `${OLDEST_POSTGRES} or later`;
    return failed('Postgres', `Version ${wanted} was not found. Run \`agate setup\`, or set AGATE_POSTGRES_BIN.`);
  }
  const refusal = await whyUnwritable(dataDir);
  if (refusal) return failed('Postgres', cannotWrite(dataDir, refusal));
  const next = major ? `opens and migrates the database in ${dataDir}` : `creates the database in ${dataDir}`;
  return ok('Postgres', `version ${postgres.major} is installed; \`agate start\` ${next}`);
}

/** Takes the steps of a start, and changes nothing. */
async function checkServer(written: string, { redisUrl }: StateConfig): Promise<Finding[]> {
  const reached = await reachDatabase(written);
  const findings = await (await import('../../../libs/store/probe.js')).probeDatabase(reached.url);
  if (reached.warning) findings.push(warning('Postgres', reached.warning));
  if (redisUrl || findings.some(({ status }) => status === 'failed')) return findings;
  const { probeQueueTables } = await import('../../../libs/queue/probe.js');
  return [...findings, ...(await probeQueueTables(reached.url))];
}

export async function checkPostgres(state: StateConfig): Promise<Finding[]> {
  const url = state.databaseUrl ?? (await findCluster(state));
  if (!url) return [await checkStoppedCluster(state)];
  return checkServer(url, state).catch((error: unknown) => [failed('Postgres', messageOf(error))]);
}

export async function checkDisk({ dataDir, databaseUrl }: StateConfig): Promise<Finding[]> {
  // The private Postgres has a finding of its own for this, and a gateway needs no folder.
  const refusal = databaseUrl && (await whyUnwritable(dataDir));
  if (refusal) return [warning('disk', `A worker here can run no tool. ${cannotWrite(dataDir, refusal)}`)];
  const disk = await readDisk(nearestExisting(dataDir));
  if (!disk) return [];
  if (disk.state === 'ok') return [ok('disk', `has room for ${dataDir}`)];
  const fix = 'Free some space or enlarge the disk. Set retention in agate.yaml to erase old sessions.';
  const message = `The disk of ${dataDir} is ${disk.state}: ${describeRoom(disk)} ${fix}`;
  return [(disk.state === 'full' ? failed : warning)('disk', message)];
}

export async function checkRedis({ redisUrl }: StateConfig): Promise<Finding[]> {
  if (!redisUrl) return [ok('Redis', 'not used; the queue is on Postgres')];
  const { probeRedis } = await import('../../../libs/queue/probe.js');
  return [await probeRedis(redisUrl)];
}
