import { isIP } from 'node:net';
import type { z } from 'zod';
import { agentsSchema, hookFile } from './agents-schema.js';
import { bindingSchema, reviewSchema } from './bindings-schema.js';
import { budgetSchema } from './budget-schema.js';
import type { Catalog } from './catalog.js';
import type { Config, WebConfig } from './config.js';
import {
  durationMs,
  flag,
  httpUrl,
  isMapping,
  list,
  named,
  oneOf,
  ownName,
  refuse,
  retentionMs,
  section,
  text,
  tolerance,
  whole,
} from './fields.js';
import { sourceSchema } from './knowledge-schema.js';
import { mcpServerSchema, serverName } from './mcp-schema.js';
import { modelInfoSchema, modelsSchema } from './models-schema.js';
import { oidcSchema } from './oidc-schema.js';
import { BUILT_IN_PROVIDERS, providerSchema } from './providers-schema.js';
import { scheduleName, scheduleSchema, zoneName } from './schedules-schema.js';
import type { Variables } from './variables.js';
import { webhookSchema } from './webhooks-schema.js';

const BRAVE_URL = 'https://api.search.brave.com/res/v1/web/search';

export type FileConfig = Omit<
  Config,
  'file' | 'messengers' | 'network' | 'typesafe' | 'state' | 'logLevel' | 'secrets' | 'unset'
>;

const DISPLAY = 'an X display, such as ":99"';
const HOST = 'host or host:port, such as wiki.internal:8443, with no scheme, path or *';

const internalHost = text(HOST)
  .toLowerCase()
  .refine((host) => !/[/\\?#@*,\s]/.test(host) && URL.canParse(`http://${host}`), `Write ${HOST}.`);

const consoleUrl = httpUrl.transform((url, context) => {
  const { origin } = new URL(url);
  return url === `${origin}/`
    ? origin
    : refuse(context, `The console needs a host of its own, with no path: ${origin}`);
});

const searchSchema = (variables: Variables): z.ZodType<WebConfig['search']> =>
  section({ engine: oneOf(['brave', 'searxng']), url: httpUrl.optional() }).transform(({ engine, url }, context) => {
    if (engine === 'brave') return { engine, url: url ?? BRAVE_URL, apiKey: variables.secret('BRAVE_API_KEY') };
    return url ? { engine, url } : refuse(context, 'Missing. Write the address of your SearXNG server.', ['url']);
  });

/** Names are read ahead of the parse, so that a wrong reference is reported along with every other mistake. */
function namesUnder(document: unknown, key: string): string[] {
  const entries = isMapping(document) ? document[key] : undefined;
  return isMapping(entries) ? Object.keys(entries) : [];
}

/** The schema of one `agate.yaml`, whose paths start from `folder`. */
export function fileSchema(
  document: unknown,
  folder: string,
  variables: Variables,
  catalog: Catalog,
): z.ZodType<FileConfig> {
  const providers = [...new Set([...Object.keys(BUILT_IN_PROVIDERS), ...namesUnder(document, 'providers')])];
  const agents = [...new Set(['default', ...namesUnder(document, 'agents')])];
  const declared = { providers, servers: namesUnder(document, 'mcp'), sources: namesUnder(document, 'knowledge') };
  return section({
    models: modelsSchema(providers),
    providers: named(ownName, providerSchema(variables)),
    modelInfo: modelInfoSchema([...providers, 'typesafe']),
    bindings: list(bindingSchema(agents, catalog)),
    review: reviewSchema(catalog),
    verify: section({
      engine: oneOf(['llm', 'jev', 'jev-first']).default('llm'),
      tolerance: tolerance.default(0.00001),
      provider: oneOf(['auto', 'typesafe', 'openrouter']).default('auto'),
      maxRepairs: whole(0, 10).default(2),
      timeoutSeconds: whole(1, 120).default(120),
    }).transform(({ timeoutSeconds, ...rest }) => ({ ...rest, timeoutMs: timeoutSeconds * 1000 })),
    agents: agentsSchema(folder, declared, catalog),
    knowledge: named(ownName, sourceSchema(folder)),
    mcp: named(serverName, mcpServerSchema(folder, variables)),
    web: section({ internalHosts: list(internalHost), search: searchSchema(variables).optional() }),
    computer: section({
      display: text(DISPLAY).regex(/^[\w.-]*:\d+(\.\d+)?$/, `Write ${DISPLAY}.`),
      inChats: flag.default(false),
    }).optional(),
    hooks: list(hookFile(folder)),
    lanes: section({ global: whole(1, 10_000).default(64), perWorker: whole(1, 10_000).default(64) }),
    limits: section({
      messageCharacters: whole(1, 1_000_000).default(40_000),
      messagesPerMinute: whole(1, 1_000_000).default(60),
      unaskedPerMinute: whole(1, 1_000_000).default(30),
      alertThreadsPerMinute: whole(1, 1000).default(10),
      backlog: whole(1, 100_000).default(100),
      fileMegabytes: whole(1, 100).default(20),
      schedulesPerUser: whole(1, 1000).default(10),
      scheduleInterval: durationMs.prefault('5m'),
    }).transform(({ scheduleInterval, ...rest }) => ({ ...rest, scheduleIntervalMs: scheduleInterval })),
    timezone: zoneName.default('UTC'),
    schedules: named(scheduleName, scheduleSchema(agents, catalog)),
    webhooks: named(scheduleName, webhookSchema(agents, catalog, variables)),
    budgets: list(budgetSchema),
    retention: retentionMs.optional(),
    console: section({
      host: text('the address to listen on')
        .refine((host) => isIP(host) !== 0 || /^[\w.-]+$/.test(host), 'Write a host name or IP address, with no port.')
        .default('127.0.0.1'),
      port: whole(0, 65_535).default(7450),
      url: consoleUrl.optional(),
      oidc: oidcSchema(variables).optional(),
    }),
  });
}
