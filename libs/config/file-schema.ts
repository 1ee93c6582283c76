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
  section({
    engine: oneOf(['brave', 'searxng']).describe('The engine behind `web_search`.'),
    url: httpUrl.optional().describe('The address of the engine. SearXNG needs one.'),
  }).transform(({ engine, url }, context) => {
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
      engine: oneOf(['llm', 'jev', 'jev-first']).default('llm').describe('The kind of judge.'),
      tolerance: tolerance
        .default(0.00001)
        .describe("How far Jev's probabilities may be from adding up. Rounded ones need about 0.02."),
      provider: oneOf(['auto', 'typesafe', 'openrouter'])
        .default('auto')
        .describe('Where Jev is called: `typesafe`, `openrouter`, or `auto` for the first of them that has a key.'),
      maxRepairs: whole(0, 10).default(2).describe('Further attempts at a failed answer before it is held.'),
      timeoutSeconds: whole(1, 120)
        .default(120)
        .describe("The judge's time for one verdict. A slower one leaves the answer held."),
    }).transform(({ timeoutSeconds, ...rest }) => ({ ...rest, timeoutMs: timeoutSeconds * 1000 })),
    agents: agentsSchema(folder, declared, catalog),
    knowledge: named(ownName, sourceSchema(folder)),
    mcp: named(serverName, mcpServerSchema(folder, variables)),
    web: section({
      internalHosts: list(internalHost).describe(
        '`host` or `host:port` entries that `web_fetch` may reach although they are not public.',
      ),
      search: searchSchema(variables).optional(),
    }),
    computer: section({
      display: text(DISPLAY)
        .regex(/^[\w.-]*:\d+(\.\d+)?$/, `Write ${DISPLAY}.`)
        .describe('The X display that the `computer` tool works, such as `":99"`.'),
      inChats: flag.default(false).describe('Whether a turn from a messenger may have the `computer` tool.'),
    }).optional(),
    hooks: list(hookFile(folder)).describe('The paths of hook modules.'),
    lanes: section({
      global: whole(1, 10_000).default(64).describe('Turns at once across all workers.'),
      perWorker: whole(1, 10_000).default(64).describe('Turns at once in one worker.'),
    }),
    limits: section({
      messageCharacters: whole(1, 1_000_000).default(40_000).describe('The longest message that is accepted.'),
      messagesPerMinute: whole(1, 1_000_000).default(60).describe('Messages from each user.'),
      unaskedPerMinute: whole(1, 1_000_000).default(30).describe('Turns that nobody asked for, in each chat.'),
      alertThreadsPerMinute: whole(1, 1000).default(10).describe('New threads from each bot or webhook, in each chat.'),
      backlog: whole(1, 100_000)
        .default(100)
        .describe(
          'Messages that may wait in one conversation. Those behind a held answer count only against their own sender.',
        ),
      fileMegabytes: whole(1, 100)
        .default(20)
        .describe('The largest file that is uploaded, fetched, read or written, in MiB.'),
      schedulesPerUser: whole(1, 1000).default(10).describe('The schedules that one person may have from chats.'),
      scheduleInterval: durationMs.prefault('5m').describe('The shortest interval of a schedule from a chat.'),
    }).transform(({ scheduleInterval, ...rest }) => ({ ...rest, scheduleIntervalMs: scheduleInterval })),
    timezone: zoneName.default('UTC').describe('The IANA zone in which the model and the judge are told the time.'),
    schedules: named(scheduleName, scheduleSchema(agents, catalog)),
    webhooks: named(scheduleName, webhookSchema(agents, catalog, variables)),
    budgets: list(budgetSchema),
    retention: retentionMs
      .optional()
      .describe('A session that has been silent this long, from `1d` to `3650d`, is erased.'),
    console: section({
      host: text('the address to listen on')
        .refine((host) => isIP(host) !== 0 || /^[\w.-]+$/.test(host), 'Write a host name or IP address, with no port.')
        .default('127.0.0.1')
        .describe('The address that the console listens on.'),
      port: whole(0, 65_535).default(7450).describe('The port. 0 picks a free one.'),
      url: consoleUrl
        .optional()
        .describe('The address at which people reach the console behind a proxy, with no path.'),
      oidc: oidcSchema(variables).optional(),
    }),
  });
}
