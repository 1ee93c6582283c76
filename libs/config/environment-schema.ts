import { resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { z } from 'zod';
import { LOG_LEVELS } from '../core/log.js';
import type { Config, MessengerConfig } from './config.js';
import { apiRoot, oneOf, refuse } from './fields.js';
import type { Variables } from './variables.js';

const key = z
  .string()
  .regex(/^[!#-&(-~]+$/, 'The value holds a space, a quote or a character outside ASCII. Paste it again, alone.')
  .optional();

const slackToken = (wrongStart: string, message: string): typeof key =>
  key.refine((token) => !token?.startsWith(wrongStart), `${message} Are the two Slack tokens swapped?`);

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
  SLACK_BOT_TOKEN: slackToken('xapp-', 'This is an app-level token, and the bot token starts with xoxb-.'),
  SLACK_APP_TOKEN: slackToken('xox', 'This is not an app-level token, which starts with xapp-.'),
  SLACK_API_URL: apiRoot.default('https://slack.com/api'),
  DISCORD_BOT_TOKEN: key,
  DISCORD_API_URL: apiRoot.default('https://discord.com/api'),
  TELEGRAM_BOT_TOKEN: key,
  TELEGRAM_API_URL: apiRoot.default('https://api.telegram.org'),
  ANTHROPIC_API_KEY: key,
  ANTHROPIC_BASE_URL: apiRoot.optional(),
  OPENAI_API_KEY: key,
  OPENAI_BASE_URL: apiRoot.optional(),
  ZAI_API_KEY: key,
  ZAI_BASE_URL: apiRoot.optional(),
  OPENROUTER_API_KEY: key,
  OPENROUTER_BASE_URL: apiRoot.optional(),
  TYPESAFE_API_KEY: key,
  TYPESAFE_BASE_URL: apiRoot.default('https://api.typesafe.ai'),
  BRAVE_API_KEY: key,
  DATABASE_URL: serviceUrl(/^postgres(ql)?:\/\//, 'postgresql://user:password@host:5432/agate'),
  REDIS_URL: serviceUrl(/^rediss?:\/\//, 'redis://:password@host:6379'),
  AGATE_DATA_DIR: z.string().default('.agate'),
  AGATE_POSTGRES_BIN: z.string().optional(),
  AGATE_LOG_LEVEL: oneOf(LOG_LEVELS).default('info'),
  OTEL_EXPORTER_OTLP_ENDPOINT: apiRoot.optional(),
});

export const VARIABLE_NAMES = Object.keys(settings.shape);

export interface EnvironmentConfig
  extends Pick<Config, 'messengers' | 'typesafe' | 'state' | 'logLevel' | 'tracesUrl'> {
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
    /_(TOKEN|KEY)$/.test(name) ? variables.secret(name) : variables.get(name);
  return Object.fromEntries(VARIABLE_NAMES.map((name) => [name, read(name)]));
}

function messengersOf(values: z.output<typeof settings>): MessengerConfig {
  const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken } = values;
  const { DISCORD_BOT_TOKEN: discord, TELEGRAM_BOT_TOKEN: telegram } = values;
  return {
    ...(botToken && appToken && { slack: { botToken, appToken, apiUrl: `${values.SLACK_API_URL}/` } }),
    // discord.js adds the version itself.
    ...(discord && { discord: { token: discord, apiUrl: values.DISCORD_API_URL.replace(/\/v\d+$/, '') } }),
    ...(telegram && { telegram: { token: telegram, apiUrl: values.TELEGRAM_API_URL } }),
  };
}

export const environmentSchema = (cwd: string): z.ZodType<EnvironmentConfig> =>
  settings
    .superRefine(
      ({ SLACK_BOT_TOKEN: bot, SLACK_APP_TOKEN: app }, context) => {
        if (bot && !app)
          refuse(context, 'Slack also needs SLACK_APP_TOKEN (xapp-…). Set both or neither.', ['SLACK_BOT_TOKEN']);
        if (app && !bot)
          refuse(context, 'Slack also needs SLACK_BOT_TOKEN (xoxb-…). Set both or neither.', ['SLACK_APP_TOKEN']);
      },
      { when: () => true },
    )
    .transform((values) => ({
      messengers: messengersOf(values),
      typesafe: { baseUrl: values.TYPESAFE_BASE_URL, apiKey: values.TYPESAFE_API_KEY },
      state: {
        dataDir: resolve(cwd, values.AGATE_DATA_DIR),
        databaseUrl: values.DATABASE_URL,
        redisUrl: values.REDIS_URL,
        postgresBin: values.AGATE_POSTGRES_BIN && resolve(cwd, values.AGATE_POSTGRES_BIN),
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
