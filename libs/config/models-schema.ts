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
      replySchema: flag.optional(),
      price: section({
        input: dollars(0),
        output: dollars(0),
        cacheRead: dollars(0).optional(),
        cacheWrite: dollars(0).optional(),
      }).optional(),
    }),
  );
