import { messageOf } from '../core/errors.js';
import { explainBlocked } from '../core/network/failures.js';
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
    // The system gives a large buffer its memory only as it is written, so the unused rest costs nothing.
    const data = Buffer.alloc(maxBytes);
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      if (bytes + chunk.length > maxBytes) throw tooLarge;
      data.set(chunk, bytes);
      bytes += chunk.length;
    }
    return data.subarray(0, bytes);
  } catch (error) {
    throw error instanceof DownloadError
      ? error
      : new DownloadError('unreadable', explainBlocked(error) ?? messageOf(error));
  }
}
