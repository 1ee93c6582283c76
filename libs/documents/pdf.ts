import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { createCanvas } from '@napi-rs/canvas';
import { getDocument, OPS, type PDFDocumentProxy, type PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { type ContentPart, type ImagePart, textPart } from '../core/messages.js';
import { MODEL_IMAGE_SIDE, PAGES_AT_ONCE, SCANNED_PAGES_AT_ONCE } from './limits.js';
import { type Extent, type Section, UnreadableDocument } from './reading.js';
import { rangeNote } from './text.js';

/** A scan may have this much real text, such as a page number or the scanner's stamp. */
const STAMP_CHARACTERS = 80;
const IMAGE_OPERATORS = [OPS.paintImageXObject, OPS.paintInlineImageXObject, OPS.paintImageMaskXObject];
const JPEG_QUALITY = 80;

const PDFJS = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'));

/** Opens a PDF with the character maps that CJK text needs, and the decoders that scans do. */
async function withPdf<T>(data: Buffer, use: (pdf: PDFDocumentProxy) => Promise<T>): Promise<T> {
  const loading = getDocument({
    data: new Uint8Array(data),
    cMapUrl: `${PDFJS}/cmaps/`,
    standardFontDataUrl: `${PDFJS}/standard_fonts/`,
    wasmUrl: `${PDFJS}/wasm/`,
    isEvalSupported: false,
  });
  try {
    return await use(await loading.promise);
  } catch (error) {
    if (!(error instanceof Error && error.name === 'PasswordException')) throw error;
    throw new UnreadableDocument('The PDF is encrypted, and needs a password. Use a copy that has none.');
  } finally {
    await loading.destroy();
  }
}

/** A page's text, and then what has been filled into its form. */
async function textIn(page: PDFPageProxy): Promise<string> {
  const { items } = await page.getTextContent();
  const text = items.map((item) => ('str' in item ? `${item.str}${item.hasEOL ? '\n' : ''}` : '')).join('');
  const fields: { fieldName?: string; fieldValue?: unknown }[] = await page.getAnnotations();
  const filled = fields.flatMap(({ fieldName, fieldValue }) => (fieldValue ? `${fieldName}: ${fieldValue}` : []));
  return [...new Set([text, ...filled])].join('\n').trim();
}

/** Whether a page has to be seen to be read: it draws something and has no text, or has a picture and hardly any. */
async function isScan(page: PDFPageProxy, text: string): Promise<boolean> {
  if (text.length > STAMP_CHARACTERS) return false;
  const { fnArray: operators, argsArray: args } = await page.getOperatorList();
  if (operators.some((operator) => IMAGE_OPERATORS.includes(operator))) return true;
  // Glyphs may be drawn although no text can be read from them.
  const draws = (operator: number, at: number): boolean =>
    operator === OPS.showText ? args[at][0].length > 0 : operator === OPS.constructPath || operator === OPS.shadingFill;
  return text === '' && operators.some(draws);
}

async function render(page: PDFPageProxy): Promise<ImagePart> {
  const { width, height } = page.getViewport({ scale: 1 });
  const viewport = page.getViewport({ scale: MODEL_IMAGE_SIDE / Math.max(width, height) });
  const canvas = createCanvas(Math.round(viewport.width) || 1, Math.round(viewport.height) || 1);
  await page.render({ canvas, viewport }).promise;
  const jpeg = await canvas.encode('jpeg', JPEG_QUALITY);
  return { type: 'image', mediaType: 'image/jpeg', base64: jpeg.toString('base64') };
}

/** Reads a range of pages. A scanned page comes as an image. */
export const readPdf = (data: Buffer, { range, maxCharacters }: Extent): Promise<ContentPart[]> =>
  withPdf(data, async (pdf) => {
    const { from = 1, to = Infinity } = range;
    if (from > pdf.numPages) throw new UnreadableDocument(`The PDF ends at page ${pdf.numPages}.`);
    const end = Math.min(to, pdf.numPages, from + PAGES_AT_ONCE - 1);
    const parts: ContentPart[] = [];
    let room = maxCharacters;
    let scans = 0;
    let number = from;
    for (; number <= end && scans < SCANNED_PAGES_AT_ONCE; number++) {
      const page = await pdf.getPage(number);
      const text = await textIn(page);
      const isShown = await isScan(page, text);
      const heading = `[Page ${number} of ${pdf.numPages}${isShown ? ', shown as an image' : ''}]`;
      const written = `${heading}\n${text || (isShown ? '' : '[The page is blank.]')}`.trim();
      room -= written.length + 1;
      if (room < 0 && number > from) break;
      parts.push(textPart(written));
      if (isShown) {
        parts.push(await render(page));
        scans++;
      }
      page.cleanup();
    }
    if (number <= pdf.numPages) parts.push(textPart(rangeNote('Pages', from, number - 1, pdf.numPages)));
    return parts;
  });

export const pdfSections = (data: Buffer): Promise<Section[]> =>
  withPdf(data, async (pdf) => {
    const sections: Section[] = [];
    for (let number = 1; number <= pdf.numPages; number++)
      sections.push({ place: `page ${number}`, text: await textIn(await pdf.getPage(number)) });
    return sections;
  });
