import type { Config, Effort, ModelRef } from '../config/config.js';
import { type Log, silentLog } from '../core/log.js';
import { redactor } from '../core/secrets.js';
import { clip } from '../core/text.js';
import { nameOf } from './catalog.js';
import { FilteredPrompt } from './failure.js';
import type { Metering, Model, ModelReply } from './model.js';
import { portableRequest } from './portable.js';
import { pricerOf } from './prices.js';
import { providerOf } from './provider.js';
import { describeRefusal, type RefusedTool, sparingRefusedTools } from './refused-tools.js';
import { settleReply } from './reply.js';
import { type Attempt, DEFAULT_RETRY, type RetryPolicy, withRetries } from './retry.js';
import { readStream } from './stream.js';
import { withoutOpeningThought } from './think-tags.js';
import { traitsOf } from './traits.js';
import type { Draft, Target, Wire } from './wire.js';

const MAX_REASON_LENGTH = 300;
const NO_USAGE = { inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0 };

export interface ModelOptions extends Partial<RetryPolicy> {
  effort?: Effort;
  log?: Log;
  onRefusedTool?(refused: RefusedTool): void;
}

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

/** To the asker, a prompt that the provider filters is one that the model declines. Any other error is thrown on. */
function asRefusal(error: unknown, { arrived }: Metering): Draft {
  if (!(error instanceof FilteredPrompt)) throw error;
  return { parts: [], stop: 'refusal', usage: arrived ? arrived.usage : { ...NO_USAGE } };
}

/** Calls no model. Throws an `OperatorError` when the provider is unknown or lacks its key. */
export async function openModel(
  ref: ModelRef,
  config: Pick<Config, 'providers' | 'modelInfo'> & Partial<Pick<Config, 'secrets'>>,
  { effort, log = silentLog, onRefusedTool, ...options }: ModelOptions = {},
): Promise<Model> {
  const name = nameOf(ref);
  const provider = providerOf(ref, config.providers);
  const { traits } = await traitsOf(ref, config);
  const { contextTokens, maxOutputTokens, images } = traits;
  const wire = await openWire({ ref, provider, maxOutputTokens, effort });
  const price = await pricerOf(ref, config.modelInfo[name]?.price, provider);
  const redact = redactor([provider.apiKey ?? '', ...(config.secrets ?? [])]);
  const retrying = { ...DEFAULT_RETRY, ...options, name, redact };
  const sparing = sparingRefusedTools(({ tool, remedy, reason }) => {
    const refused = { tool, remedy, reason: clip(redact(reason), MAX_REASON_LENGTH) };
    log.warn({ model: name, tool, reason: refused.reason }, describeRefusal(name, refused));
    onRefusedTool?.(refused);
  });

  return {
    name,
    info: { contextTokens, maxOutputTokens, images },
    price,
    complete(request, signal, eachTry) {
      const portable = portableRequest(request, traits);
      const attempt: Attempt<ModelReply> = async (attemptSignal, heard, metering) => {
        const { maxOutputTokens = portable.maxOutputTokens } = metering;
        // A gateway that has already answered 200 tells of a refused tool inside the stream.
        const draft = await sparing({ ...portable, maxOutputTokens }, metering, async (sent) =>
          readStream(await wire.send(sent, attemptSignal), wire.newReader(), heard, metering),
        ).catch((error: unknown) => asRefusal(error, metering));
        const reply = settleReply(withoutOpeningThought(draft), request);
        if (price) reply.usage.usd ??= price(reply.usage);
        return reply;
      };
      return withRetries(retrying, signal, attempt, eachTry);
    },
  };
}
