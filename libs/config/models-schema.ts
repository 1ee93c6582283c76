import type { z } from 'zod';
import type { Config, ModelRef } from './config.js';
import { dollars, durationMs, flag, list, literalText, named, refuse, section, text, whole } from './fields.js';
import { suggest } from './problems.js';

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

export const modelSchema = (providers: readonly string[]): z.ZodType<ModelRef> =>
  literalText(FORM)
    .refine(
      (name) => !namesJev(name),
      'Jev only decides, and writes no text. To judge with it, set verify.engine to jev.',
    )
    .pipe(modelName(providers))
    .transform(refOf);

export function modelsSchema(providers: readonly string[]): z.ZodType<Config['models']> {
  const model = modelSchema(providers);
  return section({
    main: model
      .optional()
      .describe('Writes the answers. By default the main model of the first built-in provider that has a key.'),
    judge: model
      .optional()
      .describe("Checks the answers. By default that provider's second model, or else the main one."),
    transcribe: model.optional().describe('Transcribes voice notes.'),
    fallbacks: list(model).describe('Take over, in order, while the main model is overloaded or unreachable.'),
    retryFor: durationMs.prefault('10m').describe('How long a turn waits for a provider that is in trouble.'),
  }).transform(({ retryFor, ...rest }) => ({ ...rest, retryForMs: retryFor }));
}

export const modelInfoSchema = (providers: readonly string[]): z.ZodType<Config['modelInfo']> =>
  named(
    modelName(providers),
    section({
      contextTokens: whole(1, 100_000_000).optional().describe("The size of the model's context."),
      maxOutputTokens: whole(1, 100_000_000).optional().describe("The model's longest reply."),
      images: flag.optional().describe('Whether it takes images.'),
      replySchema: flag.optional().describe('Whether its reply can be held to a JSON schema.'),
      price: section({
        input: dollars(0).describe('US dollars per million input tokens.'),
        output: dollars(0).describe('US dollars per million output tokens.'),
        cacheRead: dollars(0).optional().describe('US dollars per million tokens read from the cache.'),
        cacheWrite: dollars(0).optional().describe('US dollars per million tokens written to the cache.'),
      }).optional(),
    }),
  );
