// The process that extract.ts starts: one document in, one reply out.
import type { Document, Reply } from './extract.js';

async function replyTo(document: Document): Promise<Reply> {
  try {
    if (document.kind === 'pdf') return await (await import('./pdf.js')).pdfText(document);
    return { text: (await import('./html.js')).htmlText(document) };
  } catch (error) {
    const locked = error instanceof Error && error.name === 'PasswordException';
    return { problem: `The document ${locked ? 'needs a password' : 'is damaged'}. Ask for another copy.` };
  }
}

process.on('message', async (document: Document) => process.send?.(await replyTo(document)));
