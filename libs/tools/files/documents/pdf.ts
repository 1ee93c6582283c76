import { extractText, getDocumentProxy } from 'unpdf';
import type { Document, Reply } from './extract.js';

const PAGES_AT_ONCE = 100;

export async function pdfText({ data, from = 1, to = Infinity }: Document & { kind: 'pdf' }): Promise<Reply> {
  const pdf = await getDocumentProxy(new Uint8Array(data));
  if (from > pdf.numPages) return { problem: `The PDF ends at page ${pdf.numPages}.` };
  const last = Math.min(to, pdf.numPages, from + PAGES_AT_ONCE - 1);
  const { text } = await extractText(pdf, { pages: Array.from({ length: last - from + 1 }, (_, at) => from + at) });
  const pages = text.map(
    (page, at) => `[Page ${from + at} of ${pdf.numPages}]\n${page.trim() || '[No text. It may be a scan.]'}`,
  );
  if (last < Math.min(to, pdf.numPages)) pages.push(`[Only ${PAGES_AT_ONCE} pages are read at once.]`);
  return { text: pages.join('\n\n') };
}
