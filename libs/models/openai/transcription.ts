import { z } from 'zod';
import type { ProviderConfig } from '../../config/config.js';
import { parseJson } from '../arguments.js';
import { type Metering, ModelError } from '../model.js';
import { openaiClient, rethrow } from './client.js';

const count = z.number().nonnegative().optional().catch(undefined);

/** OpenAI counts `seconds` or tokens, by the model. Mistral has a name of its own, and some servers give a `duration`. */
const Reply = z
  .object({
    text: z.string().trim(),
    duration: count,
    usage: z
      .object({ seconds: count, prompt_audio_seconds: count, input_tokens: count, output_tokens: count, cost: count })
      .optional()
      .catch(undefined),
  })
  .transform(({ text, duration, usage }) => ({
    text,
    seconds: usage?.seconds ?? usage?.prompt_audio_seconds ?? duration,
    inputTokens: usage?.input_tokens,
    outputTokens: usage?.output_tokens,
    usd: usage?.cost,
  }));

/** The text, and whichever counts the provider gave. */
export type Transcript = z.output<typeof Reply>;

export async function transcription(
  provider: ProviderConfig,
  model: string,
): Promise<(file: File, signal: AbortSignal, metering: Metering) => Promise<Transcript>> {
  const { transcriptions } = (await openaiClient(provider)).audio;
  return async (file, signal, metering) => {
    const response = await transcriptions.create({ model, file }, { signal }).asResponse().catch(rethrow);
    metering.arrived = { textBytes: 0 };
    const transcript = Reply.safeParse(parseJson(await response.text()));
    if (!transcript.success) throw new ModelError('bad_reply', 'the reply holds no transcript');
    return transcript.data;
  };
}
