import iconv from 'iconv-lite';
import PostalMime, { type Address } from 'postal-mime';
import { type Email, emailMarkdown, mailbox } from './email.js';
import { encrypted } from './refusals.js';

/** Messages that are attached deeper than this are only named. */
const MAX_DEPTH = 5;

const addresses = (list: (Address | undefined)[] = []): string =>
  list
    .flatMap((each) => each?.group ?? each ?? [])
    .map(({ name, address }) => mailbox(name, address))
    .join(', ');

async function parse(data: Uint8Array | ArrayBuffer | string, depth: number): Promise<Email> {
  const mail = await PostalMime.parse(data, { forceRfc822Attachments: true });
  const header = (name: string): string | undefined => mail.headers.find(({ key }) => key === name)?.value;
  const isEncrypted = /^multipart\/encrypted|enveloped-data/i.test(header('content-type') ?? '');
  if (isEncrypted && depth === 0) throw encrypted();
  const attached: Email[] = [];
  for (const { mimeType, content } of mail.attachments) {
    if (mimeType === 'message/rfc822' && depth < MAX_DEPTH) attached.push(await parse(content, depth + 1));
  }
  return {
    headers: {
      From: addresses([mail.from]),
      To: addresses(mail.to),
      Cc: addresses(mail.cc),
      Bcc: addresses(mail.bcc),
      'Reply-To': addresses(mail.replyTo),
      // The header itself keeps the sender's time zone.
      Date: header('date'),
      Subject: mail.subject,
    },
    text: mail.text,
    html: mail.html,
    attachments: mail.attachments.map(({ filename, mimeType, content }) => ({
      name: filename ?? mimeType,
      bytes: Buffer.byteLength(content),
    })),
    attached,
  };
}

/** Node 20 decodes Windows-1252 as Latin-1, which leaves control characters in place of €, dashes and curly quotes. */
const mendWindows1252 = (text: string): string =>
  text.replace(/[\x80-\x9f]/g, (control) => iconv.decode(Buffer.from(control, 'latin1'), 'windows-1252'));

/** A saved MIME message as Markdown. */
export const readEml = async (data: Uint8Array): Promise<string> =>
  mendWindows1252(emailMarkdown(await parse(data, 0)));
