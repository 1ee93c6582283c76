import { existsSync } from 'node:fs';
import type { Config } from '../../../libs/config/config.js';
import { tokenKeyFile } from '../../../libs/config/folders.js';
import { type Finding, failed, warning } from '../../../libs/core/finding.js';
import { silentLog } from '../../../libs/core/log.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import { reachDatabase } from '../../../libs/store/connection/reach.js';
import { listCredentials } from '../../../libs/store/credentials.js';
import type { Store } from '../../../libs/store/store.js';
import { adviceToOperator } from '../../../libs/tools/mcp/auth/advice.js';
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

function withoutDatabase({ mcp, state }: Config, name: string): Finding {
  const subject = `MCP server ${name}`;
  const hasKey = state.tokenKey !== undefined || existsSync(tokenKeyFile(state.dataDir));
  if (!hasKey && !mcp[name]?.auth?.perUser) return failed(subject, adviceToOperator(name, 'first'));
  return warning(subject, 'Its sign-in is in the database. Run `agate doctor` again while Agate is running.');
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
    return [...report(), ...names.map((name) => withoutDatabase(config, name)), ...checkSettings(config)];
  }
  try {
    await servers.connectProtected(store, config.state);
    return [...report(), ...checkSettings(config)];
  } finally {
    await servers.close();
    await store.close();
  }
}
