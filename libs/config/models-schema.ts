import type { z } from 'zod';
import type { Config, ModelRef, ProviderConfig } from './config.js';
import { apiRoot, dollars, durationMs, flag, list, named, oneOf, refuse, section, text, whole } from './fields.js';
import { suggest } from './problems.js';
import type { Variables } from './variables.js';

export const BUILT_IN_PROVIDERS: Record<string, ProviderConfig> = {
  anthropic: { api: 'anthropic', baseUrl: 'https://api.anthropic.com', apiKeyEnv: 'ANTHROPIC_API_KEY' },
  openai: { api: 'openai-responses', baseUrl: 'https://api.openai.com/v1', apiKeyEnv: 'OPENAI_API_KEY' },
  zai: { api: 'openai-chat', baseUrl: 'https://api.z.ai/api/paas/v4', apiKeyEnv: 'ZAI_API_KEY' },
  openrouter: { api: 'openai-chat', baseUrl: 'https://openrouter.ai/api/v1', apiKeyEnv: 'OPENROUTER_API_KEY' },
};

const FORM = 'provider/model, such as anthropic/claude-sonnet-5';

const modelName = (providers: readonly string[]): z.ZodString =>
  text(FORM).superRefine((name, context) => {
    const provider = /^([^/\s]+)\/\S+$/.exec(name)?.[1];
    if (provider === undefined) refuse(context, `Write ${FORM}.`);
    else if (!providers.includes(provider)) {
      refuse(context, `Unknown provider. ${suggest(provider, providers)} Your own go under providers.`);
    }
  });

export function refOf(name: string): ModelRef {
  const slash = name.indexOf('/');
  return { provider: name.slice(0, slash), id: name.slice(slash + 1) };
}

export const namesJev = (name: string): boolean => /(^|\/)jev(-(\d|latest)|$)/i.test(name);

export function modelsSchema(providers: readonly string[]): z.ZodType<Config['models']> {
  const model = text(FORM)
    .refine(
      (name) => !namesJev(name),
      'Jev only decides, and writes no text. To judge with it, set verify.engine to jev.',
    )
    .pipe(modelName(providers))
    .transform(refOf);
  return section({
    main: model.optional(),
    judge: model.optional(),
    transcribe: model.optional(),
    fallbacks: list(model),
    retryFor: durationMs.prefault('10m'),
  }).transform(({ retryFor, ...rest }) => ({ ...rest, retryForMs: retryFor }));
}

export const modelInfoSchema = (providers: readonly string[]): z.ZodType<Config['modelInfo']> =>
  named(
    modelName(providers),
    section({
      contextTokens: whole(1, 100_000_000).optional(),
      maxOutputTokens: whole(1, 100_000_000).optional(),
      images: flag.optional(),
      price: section({
        input: dollars(0),
        output: dollars(0),
        cacheRead: dollars(0).optional(),
        cacheWrite: dollars(0).optional(),
      }).optional(),
    }),
  );

export const providerSchema = (variables: Variables): z.ZodType<ProviderConfig> =>
  section({
    api: oneOf(['anthropic', 'openai-responses', 'openai-chat']),
    baseUrl: apiRoot,
    apiKeyEnv: text("a variable's name")
      .regex(
        /^[A-Z_][A-Z\d_]*$/,
        "Write a variable's name in capitals, such as LOCAL_KEY. The key itself goes in .env.",
      )
      .optional(),
  }).transform((provider) => ready(provider, variables));

export const builtInProviders = (
  baseUrls: Record<string, string | undefined>,
  variables: Variables,
): Config['providers'] =>
  Object.fromEntries(
    Object.entries(BUILT_IN_PROVIDERS).map(([name, provider]) => [
      name,
      ready({ ...provider, baseUrl: baseUrls[name] ?? provider.baseUrl }, variables),
    ]),
  );

function ready({ api, baseUrl, apiKeyEnv }: ProviderConfig, variables: Variables): ProviderConfig {
  // Anthropic's SDK adds the version itself.
  const root = api === 'anthropic' ? baseUrl.replace(/\/v1$/, '') : baseUrl;
  return { api, baseUrl: root, apiKeyEnv, apiKey: apiKeyEnv && variables.secret(apiKeyEnv) };
}
