import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { z } from 'zod';
import { LOG_LEVELS } from '../core/log.js';
import type { Config } from './config.js';
import { apiRoot, credential, oneOf } from './fields.js';
import type { Variables } from './variables.js';

/** The drivers take `user@/database` for a Unix socket, which is no URL to `URL`. */
const serviceUrl = (schemes: RegExp, example: string): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .refine(
      (url) => schemes.test(url) && !url.includes('#') && URL.canParse(url.replace('@/', '@localhost/')),
      `Write a URL such as ${example}. In the password, write # as %23, / as %2F and ? as %3F.`,
    )
    .optional();

const settings = z.object({
  ANTHROPIC_API_KEY: credential,
  ANTHROPIC_BASE_URL: apiRoot.optional(),
  OPENAI_API_KEY: credential,
  OPENAI_BASE_URL: apiRoot.optional(),
  ZAI_API_KEY: credential,
  ZAI_BASE_URL: apiRoot.optional(),
  OPENROUTER_API_KEY: credential,
  OPENROUTER_BASE_URL: apiRoot.optional(),
  TYPESAFE_API_KEY: credential,
  TYPESAFE_BASE_URL: apiRoot.default('https://api.typesafe.ai'),
  BRAVE_API_KEY: credential,
  DATABASE_URL: serviceUrl(/^postgres(ql)?:\/\//, 'postgresql://user:password@host:5432/agate'),
  REDIS_URL: serviceUrl(/^rediss?:\/\//, 'redis://:password@host:6379'),
  AGATE_DATA_DIR: z.string().default('.agate'),
  AGATE_POSTGRES_BIN: z.string().optional(),
  AGATE_TOKEN_KEY: z.string().min(32, 'Too short for a key. Make one with: openssl rand -hex 32').optional(),
  AGATE_LOG_LEVEL: oneOf(LOG_LEVELS).default('info'),
  OTEL_EXPORTER_OTLP_ENDPOINT: apiRoot.optional(),
});

const VARIABLE_NAMES = Object.keys(settings.shape);

export interface EnvironmentConfig extends Pick<Config, 'typesafe' | 'state' | 'logLevel' | 'tracesUrl'> {
  /** By built-in provider. */
  baseUrls: Record<string, string | undefined>;
}

/** As written and decoded, since an error may quote either. */
function passwordsIn(url: string): string[] {
  const found = [/^[^/]*\/\/[^:/]*:([^/]*)@/.exec(url)?.[1], /[?&]password=([^&]*)/.exec(url)?.[1]];
  return found.flatMap((password) => (password ? [password, percentDecode(password)] : []));
}

/** The input of `environmentSchema`. Its secrets are noted now, so that they are known even if the parse fails. */
export function readSettings(variables: Variables): Record<string, string | undefined> {
  for (const name of ['DATABASE_URL', 'REDIS_URL']) {
    for (const password of passwordsIn(variables.get(name) ?? '')) variables.secrets.add(password);
  }
  const read = (name: string): string | undefined =>
    name.endsWith('_KEY') ? variables.secret(name) : variables.get(name);
  return Object.fromEntries(VARIABLE_NAMES.map((name) => [name, read(name)]));
}

/** Makes the paths of a URL's certificates absolute. Each is in the config's folder, unless it is only in `cwd`. */
const withFullPaths = (url: string | undefined, cwd: string, configDir: string): string | undefined =>
  url?.replace(/(?<=[?&]ssl(?:rootcert|cert|key)=)(?!system(?:&|$))[^&]+/g, (written) => {
    const path = percentDecode(written.replaceAll('+', ' '));
    const found = [configDir, cwd].map((folder) => resolve(folder, path)).find((file) => existsSync(file));
    return encodeURIComponent(found ?? resolve(configDir, path));
  });

export const environmentSchema = (cwd: string, configDir = cwd): z.ZodType<EnvironmentConfig> =>
  settings.transform((values) => ({
    typesafe: { baseUrl: values.TYPESAFE_BASE_URL, apiKey: values.TYPESAFE_API_KEY },
    state: {
      dataDir: resolve(cwd, values.AGATE_DATA_DIR),
      databaseUrl: withFullPaths(values.DATABASE_URL, cwd, configDir),
      redisUrl: withFullPaths(values.REDIS_URL, cwd, configDir),
      postgresBin: values.AGATE_POSTGRES_BIN && resolve(cwd, values.AGATE_POSTGRES_BIN),
      tokenKey: values.AGATE_TOKEN_KEY,
    },
    logLevel: values.AGATE_LOG_LEVEL,
    tracesUrl: values.OTEL_EXPORTER_OTLP_ENDPOINT,
    baseUrls: {
      anthropic: values.ANTHROPIC_BASE_URL,
      openai: values.OPENAI_BASE_URL,
      zai: values.ZAI_BASE_URL,
      openrouter: values.OPENROUTER_BASE_URL,
    },
  }));
