import fc from 'fast-check';
import { expect, test } from 'vitest';
import { officeKindOf, readOffice } from '../../../libs/documents/office/index.js';
import { UnreadableDocument } from '../../../libs/documents/reading.js';
import { compoundFile } from './compound-file.js';
import { docx, openDocument, paragraph, read, textCell, worksheet, xlsx, zip } from './files.js';

const letter = docx(paragraph('Hello'));
const [FLAGS, CHECKSUM, PACKED_SIZE, UNPACKED_SIZE] = [8, 16, 20, 24];

/** A copy of a zip with other values in the directory record of its first entry. */
function withRecord(file, fields) {
  const copy = Buffer.from(file);
  for (const [offset, value] of fields) {
    copy.writeUIntLE(value, copy.indexOf('PK\x01\x02') + offset, offset === FLAGS ? 2 : 4);
  }
  return copy;
}

test.for([
  ['a Word file under another name', letter, 'sheet.xlsx', 'docx'],
  ['a zip that holds a Word file', zip({ 'letter.docx': letter }, { level: 0 }), 'files.zip', undefined],
  ['OpenDocument with its type packed', zip({ mimetype: 'application/vnd.oasis.opendocument.text' }), 'file', 'odt'],
  ['a text under a Word name', Buffer.from('Hello'), 'letter.docx', undefined],
  ['a note that looks like a mail', Buffer.from('From: me\nSubject: lunch\n\nNoon?'), 'note.txt', undefined],
  ['a mail with few headers', Buffer.from('From: me\nSubject: lunch\n\nNoon?'), 'note.EML', 'eml'],
  ['an empty file', Buffer.alloc(0), 'note.eml', undefined],
])('%s is told by its content', async ([, data, name, kind]) => {
  expect(await officeKindOf(data, name)).toBe(kind);
});

const manifest = {
  'META-INF/manifest.xml': '<m:manifest><m:file-entry><m:encryption-data/></m:file-entry></m:manifest>',
};
const stream = Buffer.alloc(64);

test.for([
  [
    'an Office file with a password',
    () => compoundFile({ EncryptionInfo: stream, EncryptedPackage: stream }),
    'is encrypted',
  ],
  ['an OpenDocument file with a password', () => openDocument('text', '', '', manifest), 'is encrypted'],
  ['a zip with a password', () => withRecord(letter, [[FLAGS, 1]]), 'is encrypted'],
  ['an old Word file', () => compoundFile({ WordDocument: stream }), '(.doc), which cannot be read. Save it as .docx'],
  ['an old workbook', () => compoundFile({ Workbook: stream }), '(.xls)'],
  ['an old presentation', () => compoundFile({ 'PowerPoint Document': stream }), '(.ppt)'],
  ['a binary workbook', () => zip({ 'xl/workbook.bin': stream }), '(.xlsb)'],
  ['half a download', () => letter.subarray(0, letter.length / 2), 'is damaged'],
  ['changed content', () => withRecord(letter, [[CHECKSUM, 1]]), 'word/document.xml fails its checksum'],
  ['broken XML', () => docx('<w:p>'), 'is damaged'],
  ['a sheet that breaks off', () => xlsx({ S: '<worksheet><sheetData><row><c><v>1</v></c></row>' }), 'ends too early'],
  ['a missing string', () => xlsx({ S: worksheet('<row><c t="s"><v>5</v></c></row>') }), 'a text that is missing'],
  ['an entity of its own', () => zip({ 'word/document.xml': '<!DOCTYPE d [<!ENTITY a "b">]><d>&a;</d>' }), 'entity'],
  ['deep nesting', () => docx('<w:sdt>'.repeat(300) + '</w:sdt>'.repeat(300)), 'limit of 256 levels'],
  ['a zip bomb', () => zip({ 'word/document.xml': Buffer.alloc(20 * 2 ** 20, ' ') }, { level: 9 }), 'zip bomb'],
  [
    'a size past the limit',
    () =>
      withRecord(letter, [
        [UNPACKED_SIZE, 2 ** 31],
        [PACKED_SIZE, 2 ** 30],
      ]),
    'limit of 1,024 MiB of unpacked size',
  ],
  ['a size that is understated', () => withRecord(letter, [[UNPACKED_SIZE, 10]]), 'more than the size that it states'],
])('%s is refused with its cause', async ([, make, cause]) => {
  const error = await read(make()).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UnreadableDocument);
  expect(error.message).toContain(cause);
});

test('a workbook with one byte changed is refused or gives the right value, never a wrong one', async () => {
  const file = xlsx({ S: worksheet(`<row>${textCell('Total')}<c><v>1234</v></c></row>`) });
  const property = fc.asyncProperty(fc.nat(file.length - 1), fc.integer({ min: 1, max: 255 }), async (at, mask) => {
    const changed = Buffer.from(file);
    changed[at] ^= mask;
    const result = await readOffice('xlsx', changed, {}, 1000).catch((thrown) => thrown);
    if (typeof result === 'string') expect(result).toContain('| Total | 1234 |');
    else expect(result).toBeInstanceOf(UnreadableDocument);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
