import type { TakeRoom } from '../../core/byte-budget.js';
import { codeOf } from '../../core/errors.js';
import { explainBlocked } from '../../core/network/failures.js';
import { ToolFailure } from '../tool.js';

/** Hardly any page is larger, so pages never wait for downloads. */
const PAGE_BYTES = 3 * 2 ** 20;

interface Reply {
  headers: { get(name: string): string | null };
  body: AsyncIterable<Uint8Array> | null;
}

/**
 * Counts bytes after decompression, and stops reading as soon as they are known to be too many. A body that outgrows a
 * page is read on only once there is room for it.
 */
export async function readBody({ headers, body }: Reply, maxMib: number, takeRoom?: TakeRoom): Promise<Buffer> {
  const maxBytes = maxMib * 1024 * 1024;
  const tooLarge = new ToolFailure(`The response is over the limit of ${maxMib} MiB. Use a smaller source.`);
  const statedBytes = Number(headers.get('content-length'));
  if (statedBytes > maxBytes) throw tooLarge;
  const mostBytes = statedBytes > 0 && headers.get('content-encoding') === null ? statedBytes : maxBytes;
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    const wasPage = bytes <= PAGE_BYTES;
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge;
    if (wasPage && bytes > PAGE_BYTES) await takeRoom?.(mostBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** `fetch` wraps the real error. Only its code is told, since a message may quote the request and its key. */
export function requestFailure(error: unknown, what: string, signal: AbortSignal): ToolFailure {
  const cause = error instanceof Error && !(error instanceof ToolFailure) ? (error.cause ?? error) : error;
  if (cause instanceof ToolFailure) return cause;
  const blocked = explainBlocked(error);
  if (blocked)
    return new ToolFailure(`${what} could not be read. Use another source, or tell the operator: ${blocked}`);
  const why = signal.aborted ? 'did not answer in time' : `could not be read (${codeOf(cause) ?? 'request failed'})`;
  return new ToolFailure(`${what} ${why}. Try again later, or use another source.`);
}
