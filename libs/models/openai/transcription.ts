import { z } from 'zod';
import type { ProviderConfig } from '../../config/config.js';
import { parseJson } from '../arguments.js';
import { ModelError } from '../model.js';
import { openaiClient, rethrow } from './client.js';

const Transcript = z.object({ text: z.string() });

export async function transcription(
  provider: ProviderConfig,
  model: string,
): Promise<(file: File, signal: AbortSignal) => Promise<string>> {
  const { transcriptions } = (await openaiClient(provider)).audio;
  return async (file, signal) => {
    const response = await transcriptions.create({ model, file }, { signal }).asResponse().catch(rethrow);
    const transcript = Transcript.safeParse(parseJson(await response.text()));
    if (!transcript.success) throw new ModelError('bad_reply', 'the reply holds no transcript');
    return transcript.data.text.trim();
  };
}
