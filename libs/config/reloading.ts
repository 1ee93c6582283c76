import type { Config } from './config.js';

/** The sections whose keys do not all take effect in the same way. */
type Mixed = 'lanes' | 'console' | 'state';
/** These are found out, and not set. */
type Notes = 'secrets' | 'unset' | 'memberships';

export type Setting =
  Exclude<keyof Config, Mixed | Notes> | { [Section in Mixed]: `${Section}.${keyof Config[Section] & string}` }[Mixed];

export interface Applied {
  by: 'reload' | 'restart';
  /** What the operator calls a setting that comes from the environment, and not from `agate.yaml`. */
  variable?: string;
}

const RELOAD: Applied = { by: 'reload' };
const RESTART: Applied = { by: 'restart' };

/**
 * What it takes to put a change of each setting in force. No setting that needs a restart refers to another one, or is
 * needed by one, so a config that has the old value of these and the new value of the rest is consistent.
 */
export const APPLIED: Record<Setting, Applied> = {
  models: RELOAD,
  providers: RELOAD,
  modelInfo: RELOAD,
  bindings: RELOAD,
  review: RELOAD,
  verify: RELOAD,
  agents: RELOAD,
  knowledge: RELOAD,
  mcp: RELOAD,
  web: RELOAD,
  computer: RELOAD,
  hooks: RESTART,
  'lanes.global': RELOAD,
  'lanes.perWorker': RESTART,
  limits: RELOAD,
  timezone: RELOAD,
  retention: RELOAD,
  schedules: RELOAD,
  webhooks: RELOAD,
  budgets: RELOAD,
  'console.host': RESTART,
  'console.port': RESTART,
  'console.url': RELOAD,
  'console.oidc': RELOAD,
  typesafe: { ...RELOAD, variable: 'TYPESAFE_*' },
  file: { ...RESTART, variable: 'AGATE_CONFIG' },
  messengers: { ...RESTART, variable: "the messengers' variables" },
  network: { ...RESTART, variable: 'the proxy and certificate variables' },
  'state.dataDir': { ...RESTART, variable: 'AGATE_DATA_DIR' },
  'state.databaseUrl': { ...RESTART, variable: 'DATABASE_URL' },
  'state.redisUrl': { ...RESTART, variable: 'REDIS_URL' },
  'state.postgresBin': { ...RESTART, variable: 'AGATE_POSTGRES_BIN' },
  'state.tokenKey': { ...RESTART, variable: 'AGATE_TOKEN_KEY' },
  logLevel: { ...RESTART, variable: 'AGATE_LOG_LEVEL' },
  tracesUrl: { ...RESTART, variable: 'OTEL_EXPORTER_OTLP_ENDPOINT' },
};

/** Whether a key such as `agents.support.tools` is this setting, or a part of it. */
export const isWithin = (setting: string, key: string): boolean => key === setting || key.startsWith(`${setting}.`);

export const needsRestart = (key: string): boolean =>
  Object.entries(APPLIED).some(([setting, { by }]) => by === 'restart' && isWithin(setting, key));

export const valueAt = (config: Config, setting: string): unknown =>
  setting.split('.').reduce<unknown>((value, key) => Reflect.get(Object(value), key), config);

/** What a reload puts in force: `read`, but with the running value of each setting that needs a restart. */
export function reloaded(running: Config, read: Config): Config {
  // A secret that has been replaced may still be valid, and may still turn up in a text.
  const next = { ...running, secrets: [...new Set([...running.secrets, ...read.secrets])], unset: read.unset };
  for (const [setting, { by }] of Object.entries(APPLIED)) {
    if (by === 'restart') continue;
    const [section = '', key] = setting.split('.');
    const value = valueAt(read, setting);
    Reflect.set(next, section, key ? { ...Reflect.get(next, section), [key]: value } : value);
  }
  return next;
}
