import { messageOf } from '../core/errors.js';
import { DownloadError } from './channel.js';

/** Fetches a user's file, and hangs up as soon as it is known to be over the limit. */
export async function fetchFile(url: string, maxBytes: number, init: RequestInit): Promise<Uint8Array> {
  const tooLarge = new DownloadError('too_large', `The file is larger than ${maxBytes} bytes.`);
  try {
    const response = await fetch(url, init);
    if (!response.ok || Number(response.headers.get('content-length')) > maxBytes) {
      await response.body?.cancel();
      throw response.ok ? tooLarge : new DownloadError('unreadable', `The download got HTTP ${response.status}.`);
    }
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw tooLarge;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw error instanceof DownloadError ? error : new DownloadError('unreadable', messageOf(error));
  }
}
