import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { silentLog } from '../../libs/core/log.js';
import { openQueue } from '../../libs/queue/queue.js';
import { startCluster } from '../../libs/store/cluster/cluster.js';
import { migrate } from '../../libs/store/migrate.js';

const SETTINGS = {
  fsync: 'off',
  full_page_writes: 'off',
  max_connections: 500,
  shared_buffers: '128MB',
  autovacuum: 'off',
  synchronous_commit: 'off',
};

/** Runs one cluster for all test files. Its `template1` is migrated, and so is every database copied from it. */
export default async function setup(project) {
  const dataDir = await mkdtemp(join(tmpdir(), 'agate-test-'));
  let cluster;
  const cleanUp = async () => {
    await cluster?.stop();
    if (cluster) await rm(new URL(cluster.url).searchParams.get('host'), { recursive: true });
    await rm(dataDir, { recursive: true, force: true });
  };
  try {
    cluster = await startCluster({ dataDir, postgresBin: process.env.AGATE_POSTGRES_BIN }, silentLog, {
      settings: SETTINGS,
    });
    const template = new URL(cluster.url);
    template.pathname = 'template1';
    await migrate(template.href, silentLog);
    // The queue makes its own tables when it is first opened.
    await (await openQueue({ databaseUrl: template.href }, silentLog)).close();
  } catch (error) {
    await cleanUp();
    throw error;
  }
  project.provide('clusterUrl', cluster.url);
  return cleanUp;
}
