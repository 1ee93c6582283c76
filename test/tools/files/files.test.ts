import { execFileSync } from 'node:child_process';
import { chmod, readdir, readFile, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replaceOnce } from '../../../libs/tools/files/edit.js';
import { RESULT_CHARACTERS } from '../../../libs/tools/long-result.js';
import { PNG, pdfOf, SECRET, site } from '../site.js';

test('a file with a BOM and CRLF reads like a clean one, whole or by range', async () => {
  const { call } = await site({ files: { 'work/a.txt': '\ufeffone\r\ntwo\r\nthree\r\n', 'work/empty': '' } });
  expect((await call('read_file', { path: 'a.txt' })).text).toBe('one\ntwo\nthree');
  expect((await call('read_file', { path: 'a.txt', from: 2, to: 2 })).text).toBe(
    'two\n[Lines 2 to 2 of 3. Read on with from: 3.]',
  );
  expect((await call('read_file', { path: 'empty' })).text).toBe('[The file is empty.]');
});

test('a long file is read in pages that fit a result and lose no line', async () => {
  const lines = Array.from({ length: 9000 }, (_, at) => `line ${at}`);
  const { call } = await site({ files: { 'work/long': lines.join('\n') } });
  const seen = [];
  for (let from = 1; from; ) {
    const { text } = await call('read_file', { path: 'long', from });
    expect(text.length).toBeLessThanOrEqual(RESULT_CHARACTERS);
    seen.push(...text.split('\n').slice(0, -1));
    from = Number(/from: (\d+)/.exec(text)?.[1]);
  }
  expect(seen).toEqual(lines);
});

test('content decides what a file is, not its name', async () => {
  const files = { 'work/a.webp': PNG, 'work/b.txt': pdfOf('first', 'second', ''), 'work/c.gif': 'GIF is a format' };
  const { call } = await site({ files });
  expect((await call('read_file', { path: 'a.webp' })).content).toEqual([
    { type: 'image', mediaType: 'image/png', base64: PNG.toString('base64') },
  ]);
  expect((await call('read_file', { path: 'b.txt', from: 2 })).text).toBe(
    '[Page 2 of 3]\nsecond\n[Page 3 of 3]\n[The page is blank.]',
  );
  expect((await call('read_file', { path: 'c.gif' })).text).toBe('GIF is a format');
});

test('what cannot be read or written is refused with its cause', async () => {
  const files = {
    a: 'one',
    huge: '',
    utf16: Buffer.from('\ufeffhi', 'utf16le'),
    pdf: '%PDF-1.4 no',
    'sub/b': '',
  };
  const { call, root } = await site({
    files: Object.fromEntries(Object.entries(files).map(([name, data]) => [`work/${name}`, data])),
  });
  await truncate(join(root, 'huge'), 2 ** 32);
  execFileSync('mkfifo', [join(root, 'pipe')]);
  const cases = [
    ['read_file', { path: 'none' }, 'does not exist'],
    ['read_file', { path: 'sub' }, 'is a folder'],
    ['read_file', { path: 'huge' }, '20 MiB'],
    ['read_file', { path: 'pipe' }, 'not a regular file'],
    ['read_file', { path: 'pdf' }, 'damaged'],
    ['read_file', { path: 'a', from: 2 }, 'ends at line 1'],
    ['read_file', { path: 'a', from: 2, to: 1 }, 'cannot come before'],
    ['read_file', { path: 'a\0' }, 'NUL'],
    ['list_files', { path: 'none' }, 'does not exist'],
    ['list_files', { name: '**/*.ts' }, 'its folder as path'],
    ['write_file', { path: 'sub', content: '' }, 'is a folder'],
    ['write_file', { path: '', content: '' }, 'is a folder'],
    ['write_file', { path: 'a/b', content: '' }, 'where a folder should be'],
    ['write_file', { path: 'x'.repeat(300), content: '' }, 'too long'],
    ['edit_file', { path: 'a', old: 'two', new: '' }, 'not in the file'],
    ['edit_file', { path: 'utf16', old: 'h', new: '' }, 'Only UTF-8'],
    ['send_file', { path: 'sub/b' }, 'empty'],
  ];
  for (const [name, input, cause] of cases) expect((await call(name, input)).failure).toContain(cause);
  expect((await readdir(root)).filter((name) => name.endsWith('.tmp'))).toEqual([]);
});

test('limits.fileMegabytes sets how much is read and written', async () => {
  const content = 'a\n'.repeat(2 ** 19 + 1);
  const { call } = await site({ files: { 'work/big': content }, config: { limits: { fileMegabytes: 1 } } });
  expect((await call('read_file', { path: 'big' })).failure).toContain('limit of 1 MiB');
  expect((await call('write_file', { path: 'new', content })).failure).toContain('limit of 1 MiB');
  expect((await call('write_file', { path: 'new', content: content.slice(2) })).text).toContain('1048576 bytes');
});

test('a file in another encoding is read, and an edit leaves it as it is', async () => {
  const csv = Buffer.from('Kunde;Ort\r\nMüller;Köln\r\n', 'latin1');
  const { call, root } = await site({ files: { 'work/a.csv': csv } });
  expect((await call('read_file', { path: 'a.csv' })).text).toContain('Kunde;Ort\nMüller;Köln');
  expect((await call('edit_file', { path: 'a.csv', old: 'Ort', new: 'Stadt' })).failure).toContain('Only UTF-8');
  expect(await readFile(join(root, 'a.csv'))).toEqual(csv);
});

test('a write makes its folders, and a reader never sees half of it', async () => {
  const { call, read } = await site();
  const versions = ['a', 'b'].map((letter) => letter.repeat(2_000_000));
  await call('write_file', { path: 'x/y/z', content: versions[0] });
  let done = false;
  const writing = call('write_file', { path: 'x/y/z', content: versions[1] }).finally(() => {
    done = true;
  });
  while (!done) expect(versions.includes(await read('work/x/y/z'))).toBe(true);
  await writing;
  expect((await read('work/x/y/z')) === versions[1]).toBe(true);
});

test('an edit keeps the BOM, line ends and permissions, and takes its text literally', async () => {
  const { call, read, root } = await site({ files: { 'work/run': '\ufeffa\r\nb\r\nc\r\naaa' } });
  await chmod(join(root, 'run'), 0o755);
  await call('edit_file', { path: 'run', old: 'b\nc', new: '$&\nd' });
  expect((await call('edit_file', { path: 'run', old: 'aa', new: '' })).failure).toContain('more than once');
  expect(await read('work/run')).toBe('\ufeffa\r\n$&\r\nd\r\naaa');
  expect((await stat(join(root, 'run'))).mode & 0o777).toBe(0o755);
});

test('an edit changes nothing around its place, whatever the line ends', async () => {
  const around = fc.string({ unit: fc.constantFrom('a', 'é', '\n', '\r\n', '\r') });
  await fc.assert(
    fc.asyncProperty(around, around, around, async (before, inside, after) => {
      const old = `<${inside}>`;
      expect(String(await replaceOnce(Buffer.from(before + old + after), old.replace(/\r\n?/g, '\n'), 'new'))).toBe(
        `${before}new${after}`,
      );
    }),
    { seed: 3 },
  );
});

test('listing and searching go through subfolders, and say what they left out', async () => {
  const { call } = await site({
    files: {
      'work/b.CSV': 'x\r\nThe Price (net)',
      'work/a/c.txt': `${'-'.repeat(5000)}price (net)`,
      'work/a/d.png': PNG,
      'work/node_modules/e.txt': 'price (net)\n'.repeat(101),
    },
  });
  expect((await call('list_files', {})).text).toBe('a/\nb.CSV\nnode_modules/\na/c.txt\na/d.png');
  expect((await call('list_files', { name: '*.csv' })).text).toBe('b.CSV');
  expect((await call('search_files', { text: 'price (NET)' })).text.split('\n')).toEqual([
    'b.CSV:2: The Price (net)',
    `a/c.txt:1: …${'-'.repeat(50)}price (net)`,
    '[Files not searched, being too large or without text: 1]',
  ]);
  expect((await call('search_files', { text: 'price', path: 'node_modules' })).text).toMatch(
    /:100: .*\n\[There are more/,
  );
  expect((await call('search_files', { text: 'x', path: 'b.CSV' })).text).toBe('b.CSV:1: x');
});

test('send_file stores a copy that goes with the answer', async () => {
  const { call, saved, root } = await site({ files: { 'work/out/chart.png': PNG, 'work/big': '' } });
  expect((await call('send_file', { path: 'out/chart.png' })).files).toEqual([
    { id: '1', name: 'chart.png', bytes: PNG.length, source: 'out/chart.png' },
  ]);
  await truncate(join(root, 'big'), 11 * 2 ** 20);
  expect((await call('send_file', { path: 'big' })).failure).toContain('10 MiB');
  expect(saved).toEqual([PNG]);
});

test('a secret in a file is not sent, found, shown in part or overwritten', async () => {
  const conf = `port ${'x'.repeat(185)} ${SECRET} and more`;
  const { call, read } = await site({
    files: { 'work/app.conf': conf, 'work/app.reg': Buffer.from(SECRET, 'utf16le') },
  });
  expect((await call('send_file', { path: 'app.conf' })).failure).toContain('holds a secret');
  expect((await call('send_file', { path: 'app.reg' })).failure).toContain('holds a secret');
  expect((await call('search_files', { text: 'port' })).text).toContain('x [redacted… ');
  expect((await call('search_files', { text: 'sk-not' })).text).toBe('No matches.');
  expect((await call('write_file', { path: 'app.conf', content: 'key [redacted]' })).failure).toContain('edit_file');
  expect(await read('work/app.conf')).toBe(conf);
});
