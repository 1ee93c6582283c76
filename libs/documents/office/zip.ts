import { StringDecoder } from 'node:string_decoder';
import { crc32, createInflateRaw } from 'node:zlib';
import { type Entry, fromBufferPromise } from 'yauzl';
import { UnreadableDocument } from '../reading.js';
import { damaged, encrypted, MEBIBYTE, pastLimit } from './refusals.js';

const MAX_PARTS = 20_000;
const MAX_UNPACKED_MEBIBYTES = 1024;
/** Real documents pack to between a fifth and a fiftieth of their size. A zip bomb packs to a thousandth. */
const MAX_RATIO = 500;
const RATIO_APPLIES_FROM_BYTES = 16 * MEBIBYTE;
const CHUNK_BYTES = 256 * 1024;

/** The parts of a zipped document. Their paths are matched without regard to case, as Office does. */
export interface Zip {
  has(path: string): boolean;
  /** A part's text, unpacked a chunk at a time. */
  text(path: string): AsyncIterable<string>;
}

function checkEntry(entry: Entry): void {
  if (entry.isEncrypted()) throw encrypted();
  if (entry.uncompressedSize > Math.max(RATIO_APPLIES_FROM_BYTES, entry.compressedSize * MAX_RATIO)) {
    throw new UnreadableDocument(
      `The file looks like a zip bomb: its unpacked size is past the limit of ${MAX_RATIO} times its packed size.`,
    );
  }
}

/** Stops as soon as an entry outgrows the size that it states, so the limits on stated sizes hold for real ones. */
async function* unpack(entry: Entry, packed: Buffer): AsyncGenerator<Buffer> {
  const chunks: AsyncIterable<Buffer> | Buffer[] =
    entry.compressionMethod === 0 ? [packed] : createInflateRaw({ chunkSize: CHUNK_BYTES }).end(packed);
  let size = 0;
  let checksum = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > entry.uncompressedSize) throw damaged(`${entry.fileName} unpacks to more than the size that it states`);
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== entry.crc32) throw damaged(`${entry.fileName} fails its checksum`);
}

/** XML is UTF-8, unless it starts with the byte order mark of UTF-16. */
function decoderFor(start: Buffer): (chunk: Buffer) => string {
  if (start[0] === 0xff || start[0] === 0xfe) {
    const utf16 = new TextDecoder(start[0] === 0xff ? 'utf-16le' : 'utf-16be');
    return (chunk) => utf16.decode(chunk, { stream: true });
  }
  const utf8 = new StringDecoder('utf8');
  return (chunk) => utf8.write(chunk);
}

/** Opens a zipped document. One that is past a limit is refused before any of it is unpacked. */
export async function openZip(data: Uint8Array): Promise<Zip> {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const file = await fromBufferPromise(bytes);
  if (file.entryCount > MAX_PARTS) throw pastLimit(MAX_PARTS, 'parts');

  // The count goes on while parts are read, since a file can refer to one part any number of times.
  const counter = (): ((entry: Entry) => void) => {
    let total = 0;
    return (entry) => {
      total += entry.uncompressedSize;
      if (total > MAX_UNPACKED_MEBIBYTES * MEBIBYTE) throw pastLimit(MAX_UNPACKED_MEBIBYTES, 'MiB of unpacked size');
    };
  };
  const [countListed, countRead] = [counter(), counter()];
  const entries = new Map<string, Entry>();
  for await (const entry of file.eachEntry()) {
    countListed(entry);
    checkEntry(entry);
    entries.set(entry.fileName.toLowerCase(), entry);
  }

  return {
    has: (path) => entries.has(path.toLowerCase()),
    async *text(path) {
      const entry = entries.get(path.toLowerCase());
      if (!entry) throw damaged(`its part ${path} is missing`);
      countRead(entry);
      const { fileDataStart } = await file.readLocalFileHeaderPromise(entry, { minimal: true });
      let decode: ((chunk: Buffer) => string) | undefined;
      for await (const chunk of unpack(entry, bytes.subarray(fileDataStart, fileDataStart + entry.compressedSize))) {
        decode ??= decoderFor(chunk);
        yield decode(chunk);
      }
    },
  };
}
