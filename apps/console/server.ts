import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { codeOf, messageOf, OperatorError } from '../../libs/core/errors.js';
import { withDeadline } from '../../libs/core/time.js';
import { localUrl } from '../../libs/review/sign-in.js';
import type { Runtime } from '../../libs/sessions/runtime.js';
import { announceConsole, withdrawConsole } from '../../libs/store/console/access.js';
import type { HashFiles } from './pages/config.js';
import { type Probed, probes } from './probes.js';
import type { Site } from './views/visit.js';

export interface Console {
  url: string;
  stop(): Promise<void>;
}

const WITHDRAW_TIMEOUT_MS = 1000;

export async function startConsole(runtime: Runtime, probed: Probed, hashFiles: HashFiles): Promise<Console> {
  const { config, store, log } = runtime;
  const { host, port } = config.console;
  // The pages cost no time and no memory until someone asks for one.
  let site: Promise<Site> | undefined;
  const app = new Hono().route('/', probes(runtime, probed));
  let hooks: Promise<Hono> | undefined;
  const hasWebhooks = (): boolean => Object.keys(config.webhooks).length > 0;
  const loadHooks = (): Promise<Hono> =>
    (hooks ??= import('./webhooks.js').then(({ webhookRoutes }) => new Hono().route('/hooks', webhookRoutes(runtime))));
  if (hasWebhooks()) await loadHooks();
  // A reload may bring the first webhook.
  app.all('/hooks/*', async (c, next) => (hooks || hasWebhooks() ? (await loadHooks()).fetch(c.req.raw) : next()));
  app.all('*', async (c) => {
    site ??= import('./site.js').then(({ createSite }) => createSite(runtime, probed.messengers, hashFiles));
    return (await site).fetch(c.req.raw);
  });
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
  const url = localUrl(host, typeof address === 'object' && address ? address.port : port);
  await announceConsole(store, url).catch((err: unknown) => log.warn({ err }, "The console's address was not stored"));

  return {
    url,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
      await withDeadline({ timeoutMs: WITHDRAW_TIMEOUT_MS }, () => withdrawConsole(store, url)).catch((err: unknown) =>
        log.debug({ err }, "The console's address was not withdrawn"),
      );
    },
  };
}
