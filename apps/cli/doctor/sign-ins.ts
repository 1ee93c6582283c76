import type { Config } from '../../../libs/config/config.js';
import { type Finding, warning } from '../../../libs/core/finding.js';
import { silentLog } from '../../../libs/core/log.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import { reachDatabase } from '../../../libs/store/connection/reach.js';
import { listCredentials } from '../../../libs/store/credentials.js';
import type { Store } from '../../../libs/store/store.js';
import type { McpServers } from '../../../libs/tools/mcp/servers.js';

function checkSettings({ mcp, state, console }: Config): Finding[] {
  const findings: Finding[] = [];
  if (state.databaseUrl !== undefined && state.tokenKey === undefined) {
    const fix = 'If Agate runs on several machines, or this folder does not last, set AGATE_TOKEN_KEY.';
    findings.push(warning('sign-ins', `Their key is a file in ${state.dataDir}. ${fix}`));
  }
  if (console.url === undefined && Object.values(mcp).some(({ auth }) => auth?.perUser)) {
    const fix = 'Set console.url to an address that their browsers can reach.';
    findings.push(warning('sign-ins', `People can sign in only from this machine. ${fix}`));
  }
  return findings;
}

/** Nothing, if the database is stopped or lacks the tables. Its own check says what is wrong with it. */
async function runningStore({ state }: Config): Promise<Store | undefined> {
  const url = state.databaseUrl ?? (await findCluster(state));
  if (url === undefined) return undefined;
  const store = (await import('../../../libs/store/store.js')).openStore((await reachDatabase(url)).url, silentLog);
  return listCredentials(store, { owner: '' }).then(
    () => store,
    () => store.close().then(() => undefined),
  );
}

/** Connects the servers that have `auth` too, if the database is running, and adds what it finds to the `report`. */
export async function withSignIns(config: Config, servers: McpServers, report: () => Finding[]): Promise<Finding[]> {
  const names = Object.entries(config.mcp).flatMap(([name, { auth }]) => (auth ? name : []));
  if (names.length === 0) return report();
  const store = await runningStore(config).catch(() => undefined);
  if (!store) {
    const unchecked = (name: string): Finding =>
      warning(
        `MCP server ${name}`,
        `Its sign-in can be checked only while the database is running. If you have not signed in, run: agate connect ${name}`,
      );
    return [...report(), ...names.map(unchecked), ...checkSettings(config)];
  }
  try {
    await servers.connectProtected(store, config.state);
    return [...report(), ...checkSettings(config)];
  } finally {
    await servers.close();
    await store.close();
  }
}
