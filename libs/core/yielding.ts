import { StringDecoder } from 'node:string_decoder';
import { setImmediate } from 'node:timers/promises';

const BUSY_MS = 10;

/** Maps a long list, and lets the event loop turn every few milliseconds. A short one never waits. */
export async function mapYielding<T, U>(items: Iterable<T>, map: (item: T, index: number) => U): Promise<U[]> {
  const mapped: U[] = [];
  let since = performance.now();
  for (const item of items) {
    mapped.push(map(item, mapped.length));
    if (performance.now() - since < BUSY_MS) continue;
    await setImmediate();
    since = performance.now();
  }
  return mapped;
}

const PIECE_BYTES = 256 * 1024;

/** Views of `data` that each take about a millisecond to work through. */
export function* piecesOf(data: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < data.length; at += PIECE_BYTES) yield data.subarray(at, at + PIECE_BYTES);
}

/** Decodes UTF-8, and keeps a byte order mark. */
export async function decodeYielding(data: Uint8Array): Promise<string> {
  const decoder = new StringDecoder();
  return (await mapYielding(piecesOf(data), (piece) => decoder.write(piece))).join('') + decoder.end();
}
