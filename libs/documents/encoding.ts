import { isAscii, isUtf8 } from 'node:buffer';
import { decodeBuffer } from 'encoding-sniffer';
import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';
import iconv from 'iconv-lite';
import { type Source, UnreadableDocument } from './reading.js';

/** Browsers look at 1024 bytes and then start again if they meet a `<meta>`, so real pages have theirs later. */
const SNIFFED_BYTES = 64 * 1024;

export interface Decoded {
  text: string;
  /** Names the encoding for the model, unless it is UTF-8. */
  note?: string;
}

const charsetOf = (contentType: string): string | undefined => /;\s*charset\s*=\s*"?([^";\s]+)/i.exec(contentType)?.[1];

/** The encoding that a BOM, the header, a `<meta>` or an XML declaration gives. An unknown label counts as none. */
function declaredEncoding(data: Buffer, contentType: string): string | undefined {
  const sniffer = new Sniffer({ maxBytes: SNIFFED_BYTES, transportLayerEncodingLabel: charsetOf(contentType) });
  sniffer.write(data);
  return sniffer.resultType === ResultType.DEFAULT ? undefined : sniffer.encoding;
}

async function decodeByGuess(data: Buffer): Promise<Decoded | undefined> {
  const { chardet } = await import('jschardet');
  // With the code pages of DOS, old Macs and mainframes among the choices, short files are often taken for those.
  const options = { encodingEra: chardet.EncodingEra.MODERN_WEB, maxBytes: data.length };
  const { encoding } = chardet.detect(data, options);
  if (encoding === null || !iconv.encodingExists(encoding)) return undefined;
  const note = `[Decoded as ${encoding}. The file does not name its encoding, so some letters may be wrong.]`;
  return { text: iconv.decode(data, encoding), note };
}

function decodeAs(data: Buffer, encoding: string): Decoded {
  const unknown = `There is no encoding called ${JSON.stringify(encoding)}. Use a name such as windows-1252.`;
  if (!iconv.encodingExists(encoding)) throw new UnreadableDocument(unknown);
  return { text: iconv.decode(data, encoding), note: `[Decoded as ${encoding}.]` };
}

/** Decodes text in the encoding that it declares, or else in the likeliest. Returns nothing if it is not text. */
export async function decode(data: Buffer, source: Source): Promise<Decoded | undefined> {
  if (source.encoding) return decodeAs(data, source.encoding);
  const isPlain = isUtf8(data) && !data.includes(0);
  const encoding = declaredEncoding(data, source.contentType ?? '') ?? (isPlain ? 'UTF-8' : undefined);
  if (encoding === undefined) return decodeByGuess(data);
  const text = decodeBuffer(data, { userEncoding: encoding });
  // NULs mean binary data under the label of text, or UTF-32, whose BOM starts like that of UTF-16.
  if (text.includes('\0')) return decodeByGuess(data);
  if (encoding === 'UTF-8')
    return isPlain ? { text } : { text, note: '[Decoded as UTF-8, as declared. Invalid bytes show as \ufffd.]' };
  return isAscii(data) && text.length === data.length ? { text } : { text, note: `[Decoded as ${encoding}.]` };
}
