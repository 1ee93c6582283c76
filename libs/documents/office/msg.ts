import { createRequire } from 'node:module';
import type { FieldsData } from '@kenjiuno/msgreader';
import iconv from 'iconv-lite';
import { type Email, emailMarkdown, mailbox } from './email.js';
import { damaged, encrypted } from './refusals.js';

// Loaders disagree on what the default export of this CommonJS package is, so it is required.
const msgreader: typeof import('@kenjiuno/msgreader') = createRequire(import.meta.url)('@kenjiuno/msgreader');

/** Windows code pages that iconv-lite knows only by another name. */
const ENCODINGS = new Map([
  [65001, 'utf8'],
  [20127, 'ascii'],
  [20866, 'koi8-r'],
  [51932, 'euc-jp'],
  [51949, 'euc-kr'],
  [54936, 'gb18030'],
]);

function encodingOf(codePage = 1252): string {
  const name =
    ENCODINGS.get(codePage) ??
    (codePage > 28590 && codePage < 28606 ? `iso-8859-${codePage - 28590}` : `cp${codePage}`);
  return iconv.encodingExists(name) ? name : 'cp1252';
}

function parse(data: Uint8Array, ansiEncoding?: string): FieldsData {
  const reader = new msgreader.default(new DataView(data.buffer, data.byteOffset, data.byteLength));
  reader.parserConfig = { ansiEncoding };
  return reader.getFileData();
}

function emailOf(fields: FieldsData): Email {
  const { recipients = [], attachments = [], html } = fields;
  const isOnlyRtf = fields.compressedRtf && !html && !fields.bodyHtml;
  const addressed = (type: FieldsData['recipType']): string =>
    recipients
      .filter(({ recipType = 'to' }) => recipType === type)
      .map((each) => mailbox(each.name, each.smtpAddress ?? each.email))
      .join(', ');
  return {
    headers: {
      From: mailbox(fields.senderName, fields.senderSmtpAddress ?? fields.senderEmail),
      To: addressed('to'),
      Cc: addressed('cc'),
      Bcc: addressed('bcc'),
      Date: fields.clientSubmitTime ?? fields.messageDeliveryTime,
      Subject: fields.subject,
      Starts: fields.apptStartWhole,
      Ends: fields.apptEndWhole,
      Location: fields.apptLocation,
    },
    text: fields.body ?? (isOnlyRtf ? '[The text of the message is saved only as RTF, which cannot be read.]' : ''),
    html: fields.bodyHtml ?? (html && iconv.decode(html, encodingOf(fields.internetCodepage))),
    attachments: attachments.map((each) => ({
      name: each.fileName ?? each.fileNameShort ?? each.name,
      bytes: each.contentLength,
    })),
    attached: attachments.flatMap(({ innerMsgContentFields }) =>
      innerMsgContentFields ? emailOf(innerMsgContentFields) : [],
    ),
  };
}

/** A message that Outlook saved, as Markdown. */
export function readMsg(data: Uint8Array): string {
  // Older messages are not in Unicode, and a first pass finds the code page that they name.
  const { error, messageClass, messageCodepage, internetCodepage } = parse(data);
  if (error) throw damaged(error);
  if (messageClass === 'IPM.Note.SMIME') throw encrypted();
  return emailMarkdown(emailOf(parse(data, encodingOf(messageCodepage ?? internetCodepage))));
}
