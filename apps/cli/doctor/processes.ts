import type { Reading } from '../../../libs/config/load.js';
import { type Finding, ok, warning } from '../../../libs/core/finding.js';
import { silentLog } from '../../../libs/core/log.js';
import { driftAmong } from '../../../libs/reload/drift.js';
import { fingerprintOf, hashOf } from '../../../libs/reload/fingerprint.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import { reachDatabase } from '../../../libs/store/connection/reach.js';
import type { RunningProcess } from '../../../libs/store/processes.js';

async function runningAt(written: string): Promise<RunningProcess[]> {
  const { url } = await reachDatabase(written);
  const { runningProcesses } = await import('../../../libs/store/processes.js');
  const store = (await import('../../../libs/store/store.js')).openStore(url, silentLog);
  return runningProcesses(store).finally(store.close);
}

/** Whether every running process has the config that is in the files. */
export async function checkProcesses(reading: Reading): Promise<Finding[]> {
  const { state } = reading.config;
  const url = state.databaseUrl ?? (await findCluster(state));
  // The check of Postgres reports a database that can't be reached, or that lacks a migration.
  const processes = url ? await runningAt(url).catch(() => []) : [];
  if (processes.length === 0) return [];
  const fileHash = hashOf(await fingerprintOf(reading, silentLog));
  const drifts = driftAmong(processes, fileHash);
  if (drifts.length === 0) return [ok('processes', `${processes.length} running, with config ${fileHash}`)];
  return drifts.map(({ name, message }) => warning('processes', `${name}: ${message}`));
}
