import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { caseOf } from '../../libs/review/export.js';
import { parseCases, shownOf } from '../../libs/verify/eval/cases.js';
import { callsOnce, FINAL_FAIL, MODEL_KEY, promptOf, test } from '../support/bot.js';
import { PNG, pdfOf } from '../tools/site.js';

/** A bot whose model attaches these files to its answer. */
async function sending(startBot, files, { config, ...options } = {}) {
  const s = await startBot('telegram', {
    main: callsOnce(...Object.keys(files).map((path) => ['send_file', { path }])),
    files: Object.fromEntries(Object.entries(files).map(([name, data]) => [`work/${name}`, data])),
    config: { agents: { default: { workspace: './work', tools: { allow: ['send_file'] } } }, ...config },
    ...options,
  });
  return { s, place: s.open('the report, please') };
}

const attachedIn = (observations) => observations.filter(({ tool }) => tool === 'attached_file');

test('the judge gets the text of each file, bounded and redacted, and is told of one that cannot be read', async ({
  startBot,
}) => {
  const { s, place } = await sending(startBot, {
    'long.csv': `region,total\n${'north,1\n'.repeat(50_000)}`,
    // With its first letter as an escape, the key gets past send_file and comes out only when the PDF is read.
    'bill.pdf': pdfOf(`Total is 42, \\163${MODEL_KEY.slice(1)}`),
    'dump.gz': gzipSync('rows'),
  });
  await s.sees(place, 'alldone');
  const [request] = s.asked('judge');
  const [long, bill, dump] = attachedIn(JSON.parse(promptOf(request)).thisTurnObservations);
  expect(request.system).toContain('a part of the answer');
  expect(long).toMatchObject({ input: 'long.csv', result: expect.stringContaining('region,total'), isError: false });
  expect(long.result.length).toBeLessThan(25_000);
  expect(long.result).toMatch(/50,?001/);
  expect(bill.result).toContain('Total is 42, [redacted]');
  expect(dump).toMatchObject({ result: expect.stringMatching(/unchecked.*gzip/), isError: true });
});

test.for([
  ['its model takes no images', PNG, { modelInfo: { 'anthropic/judge': { images: false } } }, 'cannot see'],
  ['the image is damaged', PNG.subarray(0, 45), {}, 'could not be read'],
])('an answer with a chart is held, and the judge is not asked, if %s', async ([, data, config, why], { startBot }) => {
  const { s, place } = await sending(startBot, { 'chart.png': data }, { config });
  await s.deskShows(why);
  expect([s.asked('judge'), s.count(place, 'alldone')]).toEqual([[], 0]);
});

test.for([
  ['totals.csv', 'north,7\n', [expect.stringContaining('north,7')]],
  ['chart.png', PNG, undefined],
])('an exported case holds what the judge saw of %s, or is left out', async ([name, data, seen], { startBot }) => {
  const { s } = await sending(startBot, { [name]: data }, { judge: () => FINAL_FAIL });
  await s.card('Approve');
  const [{ item }] = await s.sql('SELECT item FROM review');
  const line = caseOf({ id: 'a', sessionId: 'b', item: JSON.parse(item), decision: { action: 'reject' } }, '');
  const again = line && shownOf(parseCases(JSON.stringify(line), 'cases')[0]);
  expect(again && attachedIn(again.observations).map(({ result }) => result)).toEqual(seen);
});
