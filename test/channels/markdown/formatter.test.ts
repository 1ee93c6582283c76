import { fork } from 'node:child_process';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { runApart } from '../../../libs/channels/formatter/client.js';
import { blocksOf, isQuick, marksOf, pagesOf } from '../../../libs/channels/formatter/format.js';
import { runJob } from '../../../libs/channels/formatter/jobs.js';
import { paragraph } from '../../../libs/channels/markdown/build.js';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { plainText } from '../../../libs/channels/markdown/plain.js';
import { FITS, PLATFORMS } from './shown.js';

vi.mock('node:child_process', { spy: true });
vi.mock('../../../libs/channels/markdown/parse.js', { spy: true });

const list = (count) =>
  Array.from({ length: count }, (_, index) => `- item ${index} of a list that goes on`).join('\n');
const busyFormatter = () => fork.mock.results.find(({ value }) => value.listenerCount('message') > 0)?.value;

test('an ordinary answer is formatted here, and one without a mark is not parsed for its marks', async () => {
  const text = `Here is **the list**:\n\n${list(100)}`;
  vi.mocked(parseMarkdown).mockClear();
  expect(await marksOf(text)).toEqual([]);
  expect(parseMarkdown).not.toHaveBeenCalled();
  expect(await blocksOf(text)).toHaveLength(101);
  expect(parseMarkdown).toHaveBeenCalledOnce();
  expect(['- a\n', '*a ', '|a', '> ', '1. ', 'www.a.b '].filter((unit) => isQuick(unit.repeat(600)))).toEqual([]);
});

test('a long list stays a list, is never parsed here, and holds up no shorter answer', async () => {
  vi.mocked(parseMarkdown).mockClear();
  const done = [];
  const format = (name, text) => pagesOf(text, { platform: 'telegram' }).finally(() => done.push(name));
  const long = [format('long', list(1000)), format('long', list(1001))];
  await format('medium', list(300));
  const [pages] = await Promise.all(long);
  expect(done.at(-1)).toBe('long');
  expect(parseMarkdown).not.toHaveBeenCalled();
  expect(pages.every(FITS.telegram)).toBe(true);
  expect(pages.map(plainText).join('\n')).toBe(list(1000).replaceAll('- ', '• '));
});

test('a formatter process gives what this one would', async () => {
  const units = [
    '- a\n',
    '1. b\n',
    '> c\n',
    '**d** ',
    '[S1]',
    '[e](https://e.org) ',
    '|f|g|\n|-|-|\n',
    '```\n',
    '\n',
    '語',
    '\ud83d',
    '\0',
  ];
  const texts = fc.string({ unit: fc.constantFrom(...units, 'word '.repeat(200)), maxLength: 30, size: 'max' });
  const sources = [
    { number: 1, source: 'handbook', document: 'leave.md', titles: ['Leave'], url: 'https://example.org/leave' },
  ];
  const same = fc.asyncProperty(texts, fc.constantFrom(...PLATFORMS), async (text, platform) => {
    const given = { platform, sources, before: [paragraph('About that:')] };
    for (const job of [
      { kind: 'pages', text, given },
      { kind: 'blocks', text },
      { kind: 'marks', text },
    ])
      expect(await runApart(job)).toEqual(runJob(job, parseMarkdown(text)));
  });
  await fc.assert(same, { seed: 17, numRuns: 25 });
});

test('a job that is stopped leaves the line at once, and the others go on', async () => {
  const stop = new AbortController();
  let isFirstDone = false;
  const first = blocksOf(list(1000)).finally(() => (isFirstDone = true));
  const second = pagesOf(list(1001), { platform: 'slack' }, { signal: stop.signal });
  await new Promise(setImmediate);
  stop.abort(new Error('stopped'));
  await expect(second).rejects.toThrow('stopped');
  expect(isFirstDone).toBe(false);
  expect(await first).toHaveLength(1000);
});

test('if its formatter dies, an answer goes whole as plain text', async () => {
  const log = { warn: vi.fn() };
  const formatting = pagesOf(list(3000), { platform: 'slack' }, { log });
  (await vi.waitUntil(busyFormatter, { timeout: 45_000, interval: 5 })).kill('SIGKILL');
  expect((await formatting).map(plainText).join('\n')).toBe(list(3000));
  expect(log.warn).toHaveBeenCalledOnce();
  expect(await blocksOf(list(1003))).toHaveLength(1003);
});
