import { fork } from 'node:child_process';
import { once } from 'node:events';
import { afterEach, expect, test, vi } from 'vitest';
import { PARSE_SECONDS } from '../../libs/documents/limits.js';
import { readDocument, withReader } from '../../libs/documents/read.js';
import { pdfOf, site } from '../tools/site.js';
import { signal, textIn } from './files.js';

vi.mock('node:child_process', { spy: true });
afterEach(() => {
  vi.useRealTimers();
  fork.mockClear();
});

const LATIN = Buffer.from('Müller;Köln', 'latin1');

/** The parser process, as soon as it has been started and asked. */
async function started() {
  while (fork.mock.results.length === 0) await new Promise(setImmediate);
  return fork.mock.results[0].value;
}

test('a search starts no process for UTF-8 text, and one for all other files', async () => {
  const files = { 'work/plain/a': 'Köln', 'work/plain/b': 'Bonn', 'work/c': LATIN, 'work/d': LATIN };
  const { call } = await site({ files: { ...files, 'work/e.pdf': pdfOf('Bonn', 'Kassel') } });
  expect((await call('search_files', { text: 'köln', path: 'plain' })).text).toBe('plain/a:1: Köln');
  expect(fork).not.toHaveBeenCalled();

  expect((await call('search_files', { text: 'k' })).text.split('\n')).toEqual([
    'c:1: Müller;Köln',
    'd:1: Müller;Köln',
    'e.pdf:page 2: Kassel',
    'plain/a:1: Köln',
  ]);
  expect(fork).toHaveBeenCalledOnce();
  expect((await started()).killed).toBe(true);
});

test('a stop ends the parser', async () => {
  const stop = new AbortController();
  const reading = readDocument(LATIN, { signal: stop.signal });
  const ended = once(await started(), 'exit');
  stop.abort(new Error('stopped'));
  await expect(reading).rejects.toThrow('stopped');
  expect(await ended).toEqual([null, 'SIGKILL']);
});

test('a file that takes too long is given up, with the limit', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const reading = readDocument(LATIN, { signal });
  const parser = await started();
  vi.advanceTimersByTime(PARSE_SECONDS * 1000);
  await expect(reading).rejects.toThrow('limit of 25 seconds');
  expect(parser.killed).toBe(true);
});

test('after one file has ended the parser, the next is still read', () =>
  withReader(signal, async (reader) => {
    const reading = reader.read(LATIN, {});
    (await started()).kill('SIGKILL');
    await expect(reading).rejects.toThrow('1024 MiB of memory');
    expect(await textIn(reader.read(LATIN, {}))).toContain('Müller');
  }));
