// The process that extract.ts starts: one document in, one reply out.
import { messageOf } from '../../../core/errors.js';
import type { Document, Reply } from './extract.js';

const PROBLEMS: Record<string, string> = { PasswordException: 'needs a password', InvalidPDFException: 'is damaged' };

async function replyTo(document: Document): Promise<Reply> {
  try {
    if (document.kind === 'pdf') return await (await import('./pdf.js')).pdfText(document);
    return { text: (await import('./html.js')).htmlText(document) };
  } catch (error) {
    const known = error instanceof Error ? PROBLEMS[error.name] : undefined;
    return { problem: `The document ${known ?? `could not be parsed (${messageOf(error)})`}. Ask for another copy.` };
  }
}

process.on('message', async (document: Document) => process.send?.(await replyTo(document)));
