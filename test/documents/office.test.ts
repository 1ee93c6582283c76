import { expect, test } from 'vitest';
import { textIn } from './files.js';
import { docx, paragraph, textCell, worksheet, xlsx } from './office/files.js';
import { sharedReader } from './shared-reader.js';

const reader = await sharedReader();
const rows = (...texts) => worksheet(texts.map((text) => `<row>${textCell(text)}</row>`).join(''));

test('a one-line DOCX and an XLSX with one row are read, whatever their names', async () => {
  expect(await textIn(reader.read(docx(paragraph('Rent is due.')), { name: 'a.txt' }))).toBe('Rent is due.');
  expect(await textIn(reader.read(xlsx({ Sales: rows('Quince') }), { name: 'a.pdf' }))).toContain('| 1 | Quince |');
});

test('a saved email is decoded, though it is valid UTF-8 as it stands', async () => {
  const headers = 'From: a@example.org\r\nMIME-Version: 1.0\r\nContent-Transfer-Encoding: base64';
  const reading = await reader.read(Buffer.from(`${headers}\r\n\r\n${btoa('Rent is due.')}`), {});
  expect(reading).toMatchObject({
    mediaType: 'message/rfc822',
    parts: [{ text: expect.stringContaining('Rent is due.') }],
  });
});

test('a range reaches a sheet, and a search is given every sheet by its name', async () => {
  const workbook = xlsx({ Sales: rows('Quince'), Stock: rows('Item', 'Pear', 'Plum') });
  const text = await textIn(reader.read(workbook, { range: { sheet: 'Stock', from: 3 } }));
  expect(['Quince', 'Pear', 'Plum'].filter((word) => text.includes(word))).toEqual(['Plum']);
  const sections = await reader.sections(workbook, {});
  expect(sections.find((section) => section.text.includes('Plum')).place).toContain('Sheet "Stock"');
});
