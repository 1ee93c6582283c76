// Tells what a file is, and loads the parser for it. This runs in the parser process.
import { type ContentPart, textPart } from '../core/messages.js';
import { mediaTypeOf, UNKNOWN_TYPE } from './media-type.js';
import { type OfficeKind, officeKindOf, readOffice } from './office/index.js';
import { type Extent, type Section, type Source, UnreadableDocument } from './reading.js';
import { isHtml, isPdf, readLines } from './text.js';

/** A file whose format is known, and the two ways to get at what it holds. */
export interface Document {
  mediaType: string;
  /** What a message calls it, as in "The PDF is damaged". */
  noun: string;
  read(extent: Extent): Promise<ContentPart[]>;
  /** All of its text. */
  sections(): Promise<Section[]>;
}

const READABLE_IMAGE = /^image\/(a?png|jpeg|gif|webp|tiff|avif|hei[cf](-sequence)?)$/;
/** The first bytes do not tell these. */
const EMAIL_TYPES: Partial<Record<OfficeKind, string>> = { eml: 'message/rfc822', msg: 'application/vnd.ms-outlook' };
const READABLE = 'text, PDFs, images (PNG, JPEG, GIF, WebP, HEIC, AVIF, TIFF), Office files and saved emails';

const pdf = (data: Buffer): Document => ({
  mediaType: 'application/pdf',
  noun: 'PDF',
  read: async (extent) => (await import('./pdf.js')).readPdf(data, extent),
  sections: async () => (await import('./pdf.js')).pdfSections(data),
});

const image = (data: Buffer, mediaType: string): Document => ({
  mediaType,
  noun: 'image',
  read: async ({ range }) => (await import('./image.js')).readImage(data, mediaType, range),
  sections: async () => [],
});

/** Splits Markdown at its headings, so that a match can be told by its chapter, slide or sheet. */
const byHeading = (markdown: string): Section[] =>
  markdown.split(/^(?=#+ )/m).map((text) => ({ place: /^#+ (.*)/.exec(text)?.[1] ?? 'start', text }));

const office = (data: Buffer, kind: OfficeKind, mediaType: string): Document => ({
  mediaType: EMAIL_TYPES[kind] ?? mediaType,
  noun: 'file',
  read: async ({ range, maxCharacters }) => [textPart(await readOffice(kind, data, range, maxCharacters))],
  sections: async () => byHeading(await readOffice(kind, data, {}, Infinity)),
});

async function text(data: Buffer, source: Source): Promise<Document | undefined> {
  const decoded = await (await import('./encoding.js')).decode(data, source);
  if (!decoded) return undefined;
  const isPage = isHtml(decoded.text, source);
  const content = async (): Promise<string> =>
    isPage
      ? (await import('./html.js')).htmlText(decoded.text, source.url) ||
        '[The page has no text. It may need JavaScript.]'
      : decoded.text;
  const notes = decoded.note ? [decoded.note] : [];
  return {
    mediaType: isPage ? 'text/html' : 'text/plain',
    noun: isPage ? 'page' : 'text',
    read: async (extent) => [...notes, await readLines(await content(), extent)].map(textPart),
    sections: async () => [
      { text: isPage && source.asArticle ? (await import('./article.js')).htmlArticle(decoded.text) : await content() },
    ],
  };
}

/** Goes by the content of a file, since names and labels are often wrong. */
export async function identify(data: Buffer, source: Source): Promise<Document> {
  if (isPdf(data)) return pdf(data);
  const mediaType = await mediaTypeOf(data);
  // A text may happen to start as an image does, with `GIF` for one, but has no NUL.
  if (READABLE_IMAGE.test(mediaType) && data.includes(0)) return image(data, mediaType);
  const kind = source.encoding ? undefined : await officeKindOf(data, source.name);
  if (kind) return office(data, kind, mediaType);
  const document = await text(data, source);
  if (document) return document;
  const what = mediaType === UNKNOWN_TYPE ? 'Its format is not known' : `Its format is ${mediaType}`;
  throw new UnreadableDocument(`${what}, and only these can be read: ${READABLE}.`);
}
