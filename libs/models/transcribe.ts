import type { Config, ModelRef } from '../config/config.js';
import { OperatorError } from '../core/errors.js';
import { redactor } from '../core/secrets.js';
import { nameOf } from './catalog.js';
import { ModelError } from './model.js';
import { providerOf } from './provider.js';
import { DEFAULT_RETRY, type RetryPolicy, withRetries } from './retry.js';

/** Speech as text. The file name's extension tells the provider the format. Rejects as `Model.complete` does. */
export type Transcribe = (audio: Uint8Array, fileName: string, signal: AbortSignal) => Promise<string>;

/** The most that OpenAI's endpoint takes. */
const MAX_AUDIO_BYTES = 25 * 2 ** 20;

export async function openTranscriber(
  ref: ModelRef,
  config: Pick<Config, 'providers'>,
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
  const retrying = { ...DEFAULT_RETRY, ...options, name, redact: redactor([provider.apiKey ?? '']) };

  return async (audio, fileName, signal) => {
    if (audio.length > MAX_AUDIO_BYTES) {
      throw new ModelError('invalid_request', `${name}: a recording may have ${MAX_AUDIO_BYTES} bytes at most`);
    }
    const file = new File([audio], fileName);
    return withRetries(retrying, signal, (attemptSignal) => send(file, attemptSignal));
  };
}
