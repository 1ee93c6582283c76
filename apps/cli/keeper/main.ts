// Runs a data folder's private cluster for the commands that share it, and ends with the last of them. Each is a
// tenant for as long as it keeps a connection here, so none depends on the life of the one that came first.
import { createServer, type Socket } from 'node:net';
import { messageOf } from '../../../libs/core/errors.js';
import { silentLog } from '../../../libs/core/log.js';
import { ClusterInUseError, startCluster } from '../../../libs/store/cluster/cluster.js';
import { listen } from '../local/socket.js';

async function keep(dataDir: string, postgresBin?: string): Promise<void> {
  const cluster = await startCluster({ dataDir, postgresBin }, silentLog);
  const tenants = new Set<unknown>();

  async function retire(): Promise<void> {
    server.close();
    await cluster.stop().finally(() => process.exit());
  }

  /** The last tenant's connection stays open until this process ends, which tells it that Postgres has stopped. */
  function admit(tenant: NodeJS.EventEmitter, dismiss: () => void): void {
    tenants.add(tenant);
    const leave = (): void => {
      if (!tenants.delete(tenant)) return;
      if (tenants.size > 0) dismiss();
      else void retire();
    };
    tenant.on('end', leave).on('error', leave);
  }

  const server = createServer({ allowHalfOpen: true }, (socket: Socket) => {
    admit(socket.resume(), () => socket.destroy());
    socket.write(`${cluster.url}\n`);
  });
  await listen(server, dataDir, 'keeper');
  // Whoever started this process holds its standard input until it has connected.
  admit(process.stdin.resume(), () => {});
}

process.stdout.on('error', () => {});
try {
  await keep(process.argv[2] ?? '', process.argv[3]);
  console.log('');
} catch (error) {
  // Standard output is one line: nothing, or the problem in JSON. A rival that got there first is none.
  console.log(error instanceof ClusterInUseError ? '' : JSON.stringify(messageOf(error)));
  process.stdout.write('', () => process.exit());
}
