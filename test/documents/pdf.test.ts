import { expect, test } from 'vitest';
import { textOf } from '../../libs/core/messages.js';
import { pdfIn, pdfOf } from '../tools/site.js';
import { imagesOf, look, scanOf, textIn } from './files.js';
import { sharedReader } from './shared-reader.js';

const reader = await sharedReader();
const read = (data, options = {}) => textIn(reader.read(data, options));
const edited = (pdf, old, text) => Buffer.from(String(pdf).replace(old, text));

test.for(['', 'Scanned with an app'])('a page that is a picture comes as an image, with the text %j', async (stamp) => {
  const { parts } = await reader.read(await scanOf(1, stamp), {});
  expect(textOf(parts)).toBe(`[Page 1 of 1, shown as an image]\n${stamp}`.trim());
  expect(await Promise.all(imagesOf(parts).map(look))).toEqual([[2000, 1000, 'red', 'blue']]);
});

test('a long scan comes eight pages at a time', async () => {
  const { parts } = await reader.read(await scanOf(9), {});
  expect(imagesOf(parts)).toHaveLength(8);
  expect(parts.at(-1).text).toBe('[Pages 1 to 8 of 9. Read on with from: 9.]');
});

test('a long PDF ends at the last page that fits, and says what is left', async () => {
  const pdf = pdfOf(...Array.from({ length: 101 }, (_, at) => `text ${at + 1}`));
  expect(await read(pdf)).toMatch(/text 100\n\[Pages 1 to 100 of 101. Read on with from: 101.\]$/);
  expect(await read(pdf, { range: { from: 2 }, maxCharacters: 30 })).toBe(
    '[Page 2 of 101]\ntext 2\n[Pages 2 to 2 of 101. Read on with from: 3.]',
  );
  await expect(read(pdf, { range: { from: 102 } })).rejects.toThrow('The PDF ends at page 101.');
});

test.for([
  ['Japan1', 'UniJIS-UCS2-H', 'g,', '本'],
  ['Japan1', '90ms-RKSJ-H', '\\223\\372', '日'],
  ['GB1', 'GBK-EUC-H', '\\326\\320', '中'],
  ['Korea1', 'KSCms-UHC-H', '\\307\\321', '한'],
])('text in a %s font with the map %s is read', async ([ordering, map, written, expected]) => {
  const system = `/CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 2>>`;
  const inner = `<</Type/Font/Subtype/CIDFontType0/BaseFont/Mincho${system}/FontDescriptor<</FontName/Mincho/Flags 6>>>>`;
  const font = `/Subtype/Type0/BaseFont/Mincho/Encoding/${map}/DescendantFonts[${inner}]`;
  expect(await read(pdfIn(font, [written]))).toBe(`[Page 1 of 1]\n${expected}`);
});

test('what is filled into a form is read', async () => {
  const field = '/Annots[<</Subtype/Widget/FT/Tx/T(Amount)/V(120 EUR)/Rect[0 0 90 20]>>]/MediaBox';
  expect(await read(edited(pdfOf('Claim'), '/MediaBox', field))).toBe('[Page 1 of 1]\nClaim\nAmount: 120 EUR');
});

test('an encrypted or damaged PDF is refused with its cause', async () => {
  const key = `<${'ab'.repeat(32)}>`;
  const lock = `/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>/Root`;
  await expect(read(edited(pdfOf('text'), '/Root', lock))).rejects.toThrow('needs a password');
  await expect(read(Buffer.from('%PDF-1.4 no'))).rejects.toThrow('The PDF seems to be damaged');
});
