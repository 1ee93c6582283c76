import { stripVTControlCharacters } from 'node:util';
import { derivedId } from '../core/ids.js';
import type { Redact } from '../core/secrets.js';
import { breather } from '../core/time.js';
import type { Reader } from '../documents/read.js';
import { UnreadableDocument } from '../documents/reading.js';
import type { StoredPassage } from '../store/knowledge/passages.js';
import type { NamedSource } from './scope.js';
import type { Content } from './sources/listing.js';
import { splitDocument } from './split/split.js';
import { storable } from './storable.js';

const MAX_PASSAGES = 50_000;
/** Markdown that is exported from an editor may hold whole pictures. */
const EMBEDDED_DATA = /data:[\w/+.-]{1,100};base64,[\w+/=]+/g;

const cleaned = (text: string): string => storable(stripVTControlCharacters(text)).replace(EMBEDDED_DATA, '');

/** Turns a file or page into passages. Throws an `UnreadableDocument` that says why, if it cannot. */
export async function passagesOf(
  { reader, redact, source }: { reader: Reader; redact: Redact; source: NamedSource },
  document: string,
  { data, source: about }: Content,
): Promise<StoredPassage[]> {
  const breathe = breather();
  const read = await reader.sections(data, { ...about, asArticle: true });
  const sections = read.map(({ place, text }) => ({ place, text: redact(cleaned(text)) }));
  // A page's address may end as a file of code does, as in /guides/next.js.
  const isPage = /html/i.test(about.contentType ?? '');
  const passages = new Map<string, StoredPassage>();
  for (const piece of splitDocument(isPage ? '' : (about.name ?? ''), sections)) {
    const key = derivedId(source.name, document, JSON.stringify(piece.titles), piece.text);
    if (!passages.has(key)) passages.set(key, { key, document, ...piece });
    if (passages.size > MAX_PASSAGES)
      throw new UnreadableDocument(`It has over ${MAX_PASSAGES} passages. Split it into several files.`);
    await breathe();
  }
  if (passages.size > 0) return [...passages.values()];
  if (isPage) throw new UnreadableDocument('The page has no text. It may need JavaScript.');
  // An empty text file is as its author left it.
  if (read[0] && read[0].place === undefined) return [];
  throw new UnreadableDocument('It has no text. If it is a scan, run OCR on it first.');
}
