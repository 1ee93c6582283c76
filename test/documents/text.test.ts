import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readLines } from '../../libs/documents/text.js';
import { noise, textIn } from './files.js';
import { sharedReader } from './shared-reader.js';

const reader = await sharedReader();
const read = (data, options = {}) => textIn(reader.read(data, options));

test.for([
  ['windows-1252', 'Kunde;Ort\nMüller;Köln\nSchäfer;Düsseldorf\nWeiß;Nürnberg', 'Windows-1252'],
  ['windows-1250', 'Imię;Miasto\nPaweł;Łódź\nMałgorzata;Gdańsk', 'Windows-1250'],
  ['windows-1251', 'Имя;Город\nИван;Москва', 'Windows-1251'],
  ['shift_jis', '名前,住所\n髙橋さん,東京都の港区', 'CP932'],
  ['gbk', '姓名,城市\n张伟,北京\n王芳,上海', 'GB18030'],
  ['big5', '姓名,城市\n陳大文,臺北市\n林小明,高雄', 'Big5'],
  ['cp949', '이름,도시\n김철수,서울', 'CP949'],
  ['utf-16', 'Kunde\tOrt\nMüller\t東京', 'UTF-16LE'],
  ['utf-16le', 'Kunde\tOrt\nMüller\tKöln', 'utf-16-le'],
  ['utf-32', 'Kunde\tOrt\nMüller\t東京', 'UTF-32'],
])('a file in %s is read, and its encoding is named', async ([encoding, text, named]) => {
  const [note, ...lines] = (await read(iconv.encode(text.replaceAll('\n', '\r\n'), encoding))).split('\n');
  expect(lines.join('\n')).toBe(text);
  expect(note).toContain(`Decoded as ${named}.`);
});

test('a wrong guess can be put right by naming the encoding', async () => {
  const dos = iconv.encode('Größe', 'cp850');
  expect(await read(dos)).toContain('some letters may be wrong');
  expect(await read(dos, { encoding: 'cp850' })).toBe('[Decoded as cp850.]\nGröße');
  await expect(read(dos, { encoding: 'runes' })).rejects.toThrow('no encoding called "runes"');
});

test('the first accent may come late in a long file', async () => {
  const data = iconv.encode(`${'a;b\n'.repeat(100_000)}Müller;Köln`, 'windows-1252');
  expect(await read(data, { range: { from: 100_001 } })).toContain('Müller;Köln');
});

test.for([
  [
    'only in <meta>',
    'text/html',
    '<meta charset="Shift_JIS"><p>営業時間',
    'shift_jis',
    '[Decoded as Shift_JIS.]\n営業時間',
  ],
  ['in its header', 'text/plain; charset="koi8-r"', 'да', 'koi8-r', '[Decoded as KOI8-R.]\nда'],
  ['by an unknown name', 'text/html; charset=utf8mb4', '<p>Open', 'ascii', 'Open'],
  ['nowhere', 'text/html', '<p>Café', 'utf8', 'Café'],
  [
    'in an XML declaration',
    'application/rss+xml',
    '<?xml version="1.0" encoding="ISO-8859-2"?><a>Łódź</a>',
    'latin2',
    'Łódź',
  ],
])('a page that gives its charset %s is read', async ([, contentType, text, encoding, expected]) => {
  expect(await read(iconv.encode(text, encoding), { contentType })).toContain(expected);
});

test('an HTML file keeps its markup, and a fetched page does not', async () => {
  const html = '<!doctype html><p>Open';
  expect(await read(Buffer.from(html), { name: 'a.html' })).toBe(html);
  expect(await read(Buffer.from(html), { url: 'https://example.com/' })).toBe('Open');
});

test('binary data is not taken for text, whatever its label', async () => {
  await expect(read(noise(4000), { contentType: 'text/plain; charset=utf-8' })).rejects.toThrow('format is not known');
});

test('reading on from each range gives every line once', async () => {
  const line = fc.string({ unit: fc.constantFrom('a', ' ', '梨'), minLength: 1 });
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 1 }), fc.nat(40), async (lines, maxCharacters) => {
      const seen = [];
      for (let from = 1; from; ) {
        const text = await readLines(lines.join('\r\n'), { range: { from }, maxCharacters });
        seen.push(...text.split('\n').filter((each) => !each.startsWith('[')));
        from = Number(/from: (\d+)/.exec(text)?.[1]);
      }
      expect(seen).toEqual(lines);
    }),
    { seed: 1 },
  );
});
