import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { codeOf, messageOf, OperatorError } from '../../libs/core/errors.js';
import type { Runtime } from '../../libs/sessions/claim.js';
import { type Probed, probes } from './probes.js';

export interface Console {
  url: string;
  stop(): Promise<void>;
}

export async function startConsole({ config, store, log }: Runtime, probed: Omit<Probed, 'store'>): Promise<Console> {
  const { host, port } = config.console;
  const app = new Hono().route('/', probes({ ...probed, store }));
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  const listen = (on: number): Promise<unknown> => once(server.listen(on, host), 'listening');

  await listen(port).catch((error: unknown) => {
    if (codeOf(error) !== 'EADDRINUSE') {
      throw new OperatorError(`${config.file}: console: Cannot listen on ${host}:${port} (${messageOf(error)}).`);
    }
    // Several processes of a fleet may share a machine and a config.
    log.warn(`Port ${port} is taken, so this process's console takes a free one. console.port sets it.`);
    return listen(0);
  });
  const address = server.address();
  const actual = typeof address === 'object' && address ? address.port : port;

  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${actual}`,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
