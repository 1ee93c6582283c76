import type { Config, ModelRef } from '../config/config.js';
import { OperatorError } from '../core/errors.js';
import { redactor } from '../core/secrets.js';
import { secondsOf, tokensOfSeconds } from './audio.js';
import { nameOf } from './catalog.js';
import type { Meter, MeteredCall } from './meter.js';
import { ModelError, type Usage } from './model.js';
import { pricerOf } from './prices.js';
import { providerOf } from './provider.js';
import { type Attempt, DEFAULT_RETRY, type RetryPolicy, withRetries } from './retry.js';
import { tokensOfText } from './tokens.js';

/** Speech as text. The file name's extension tells the provider the format. Rejects as `Model.complete` does. */
export type Transcribe = (audio: Uint8Array, fileName: string, signal: AbortSignal, meter: Meter) => Promise<string>;

/** The most that OpenAI's endpoint takes. */
const MAX_AUDIO_BYTES = 25 * 2 ** 20;
/** What is reserved for a transcript, for each token of audio. It is enough for quick speech. */
const TEXT_PER_AUDIO_TOKEN = 0.5;

export async function openTranscriber(
  ref: ModelRef,
  config: Pick<Config, 'providers' | 'modelInfo'>,
  options: Partial<RetryPolicy> = {},
): Promise<Transcribe> {
  const name = nameOf(ref);
  if (config.providers[ref.provider]?.api === 'anthropic') {
    throw new OperatorError(
      `models.transcribe: ${name} is on the Anthropic API, which takes no audio. ` +
        'Name a model of an OpenAI-compatible provider, such as openai/whisper-1.',
    );
  }
  const provider = providerOf(ref, config.providers);
  const send = await (await import('./openai/transcription.js')).transcription(provider, ref.id);
  const price = await pricerOf(ref, config.modelInfo[name]?.price, provider);
  const retrying = { ...DEFAULT_RETRY, ...options, name, redact: redactor([provider.apiKey ?? '']) };

  return async (audio, fileName, signal, meter) => {
    if (audio.length > MAX_AUDIO_BYTES) {
      throw new ModelError('invalid_request', `${name}: a recording may have ${MAX_AUDIO_BYTES} bytes at most`);
    }
    const file = new File([audio], fileName);
    const estimate = tokensOfSeconds(secondsOf(audio));
    const maxOutputTokens = Math.ceil(estimate * TEXT_PER_AUDIO_TOKEN);
    const call: MeteredCall = { role: 'transcription', model: name, price, inputTokens: estimate, maxOutputTokens };
    const attempt: Attempt<{ text: string; usage: Usage }> = async (attemptSignal, _heard, metering) => {
      const { text, seconds, inputTokens, outputTokens, usd } = await send(file, attemptSignal, metering);
      const usage = {
        inputTokens: seconds === undefined ? (inputTokens ?? estimate) : tokensOfSeconds(seconds),
        cacheReadTokens: 0,
        cacheWriteTokens: 0,
        outputTokens: outputTokens ?? tokensOfText(text),
        usd,
      };
      return { text, usage };
    };
    return (await withRetries(retrying, signal, attempt, (run) => meter(call, signal, run))).text;
  };
}
