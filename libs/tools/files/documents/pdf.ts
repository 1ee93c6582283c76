import { getDocumentProxy } from 'unpdf';
import type { Document, Reply } from './extract.js';

const PAGES_AT_ONCE = 100;

export async function pdfText({ data, from = 1, to = Infinity }: Document & { kind: 'pdf' }): Promise<Reply> {
  let lacksMap = false;
  // PDF.js asks this for the character maps that it does not come with, and without one leaves a font's text out.
  class BinaryDataFactory {
    async fetch({ kind }: { kind: string }): Promise<never> {
      lacksMap ||= kind === 'cMapUrl';
      throw new Error(`No ${kind}`);
    }
  }
  const pdf = await getDocumentProxy(new Uint8Array(data), { BinaryDataFactory, useWorkerFetch: false });
  if (from > pdf.numPages) return { problem: `The PDF ends at page ${pdf.numPages}.` };
  const last = Math.min(to, pdf.numPages, from + PAGES_AT_ONCE - 1);
  const pages: string[] = [];
  for (let number = from; number <= last; number++) {
    const { items } = await (await pdf.getPage(number)).getTextContent();
    const text = items.map((item) => ('str' in item ? `${item.str}${item.hasEOL ? '\n' : ''}` : '')).join('');
    pages.push(`[Page ${number} of ${pdf.numPages}]\n${text.trim() || '[No text. It may be a scan.]'}`);
  }
  if (last < Math.min(to, pdf.numPages)) pages.push(`[Only ${PAGES_AT_ONCE} pages are read at once.]`);
  if (lacksMap) pages.unshift('[Text is missing here: an East Asian font in this PDF cannot be read. Say so.]');
  return { text: pages.join('\n\n') };
}
