import type { Config, Effort, ModelRef } from '../config/config.js';
import { type Log, silentLog } from '../core/log.js';
import { redactor } from '../core/secrets.js';
import { nameOf } from './catalog.js';
import type { Model, ModelReply } from './model.js';
import { portableRequest } from './portable.js';
import { pricerOf } from './prices.js';
import { providerOf } from './provider.js';
import { sparingRefusedTools } from './refused-tools.js';
import { settleReply } from './reply.js';
import { type Attempt, DEFAULT_RETRY, type RetryPolicy, withRetries } from './retry.js';
import { readStream } from './stream.js';
import { traitsOf } from './traits.js';
import type { Target, Wire } from './wire.js';

/** Loads only the SDK that the provider needs. */
async function openWire(target: Target): Promise<Wire> {
  switch (target.provider.api) {
    case 'anthropic':
      return (await import('./anthropic/wire.js')).messagesWire(target);
    case 'openai-responses':
      return (await import('./openai/wire.js')).responsesWire(target);
    case 'openai-chat':
      return (await import('./openai/wire.js')).chatWire(target);
  }
}

/** Calls no model. Throws an `OperatorError` when the provider is unknown or lacks its key. */
export async function openModel(
  ref: ModelRef,
  config: Pick<Config, 'providers' | 'modelInfo'> & Partial<Pick<Config, 'secrets'>>,
  { effort, log = silentLog, ...options }: Partial<RetryPolicy> & { effort?: Effort; log?: Log } = {},
): Promise<Model> {
  const name = nameOf(ref);
  const provider = providerOf(ref, config.providers);
  const { traits } = await traitsOf(ref, config);
  const { contextTokens, maxOutputTokens, images } = traits;
  const wire = sparingRefusedTools(await openWire({ ref, provider, maxOutputTokens, effort }), name, log);
  const price = await pricerOf(ref, config.modelInfo[name]?.price, provider);
  const redact = redactor([provider.apiKey ?? '', ...(config.secrets ?? [])]);
  const retrying = { ...DEFAULT_RETRY, ...options, name, redact };

  return {
    name,
    info: { contextTokens, maxOutputTokens, images },
    price,
    complete(request, signal, eachTry) {
      const portable = portableRequest(request, traits);
      const attempt: Attempt<ModelReply> = async (attemptSignal, heard, metering) => {
        const { maxOutputTokens = portable.maxOutputTokens } = metering;
        const response = await wire.send({ ...portable, maxOutputTokens }, attemptSignal);
        const reply = settleReply(await readStream(response, wire.newReader(), heard, metering), request);
        if (price) reply.usage.usd ??= price(reply.usage);
        return reply;
      };
      return withRetries(retrying, signal, attempt, eachTry);
    },
  };
}
