import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { checkKnowledge } from '../../apps/cli/doctor/knowledge.js';
import { LeaseLost } from '../../libs/core/lease.js';
import { SEGMENT_PASSAGES } from '../../libs/knowledge/index/writer.js';
import { searchKnowledge } from '../../libs/knowledge/search.js';
import { syncSource } from '../../libs/knowledge/sync.js';
import { dropUnwanted, keepInSync } from '../../libs/knowledge/syncer.js';
import { claimSource } from '../../libs/store/knowledge/sources.js';
import { folder } from '../config/folder.js';
import { docx, paragraph, textCell, worksheet, xlsx } from '../documents/office/files.js';
import { HANDBOOK, library } from './library.js';

const { signal } = new AbortController();
const NONE = { added: 0, changed: 0, removed: 0, unchanged: 0 };
const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });

test('only what has changed is indexed again, and what was removed is gone', async () => {
  const l = await library({ 'a.md': 'apple', 'b.md': 'banana', 'c.md': 'cherry', 'd.md': 'damson', 'empty.md': '' });
  expect(await l.sync()).toEqual({ ...NONE, added: 5 });
  expect(await l.sync()).toEqual({ ...NONE, unchanged: 5 });
  l.write({ 'a.md': 'olive', 'b.md': 'banana' });
  rmSync(l.path('c.md'));
  expect(await l.sync()).toEqual({ ...NONE, changed: 1, removed: 1, unchanged: 3 });
  expect([await l.found('apple cherry'), await l.found('olive')]).toEqual([[], ['a.md']]);
  expect(await l.sql("SELECT FROM knowledge_passage WHERE text IN ('apple', 'cherry')")).toEqual([]);

  await l.sql("UPDATE knowledge_document SET hash = left(hash, 4) || '!'");
  expect(await l.sync()).toEqual({ ...NONE, unchanged: 4 });
  await l.sql("UPDATE knowledge_document SET hash = '0:from an older index'");
  expect(await l.sync()).toEqual({ ...NONE, changed: 4 });
});

test('after any series of changes, the index is small and answers as a fresh one does', async () => {
  const l = await library({ 'kept.md': 'red' });
  const text = fc.array(fc.constantFrom('red', 'green', 'blue', 'grey', '\n# Red\n'), { minLength: 1, maxLength: 20 });
  const change = fc.tuple(fc.nat(11), fc.option(text));
  for (const [step, [file, words]] of fc.sample(change, { seed: 3, numRuns: 40 }).entries()) {
    if (words) l.write({ [`${file}.md`]: `${words.join(' ')} ${'pad '.repeat(step * 23)}` });
    else rmSync(l.path(`${file}.md`), { force: true });
    await l.sync();
  }
  expect((await l.sql('SELECT FROM knowledge_segment')).length).toBeLessThan(8);
  const fresh = { ...l.source, id: 'fresh' };
  await l.sync({}, fresh);
  for (const query of ['red', 'green blue', 'grey red pad'])
    expect(await l.search(query)).toEqual(await searchKnowledge(l.store, { sources: [fresh] }, query, 8));
});

test('a sync that is cut off shows nothing of its work, and the next goes on from it', async () => {
  const large = Array.from({ length: SEGMENT_PASSAGES }, (_, at) => `# ${at}\nnew`).join('\n');
  const l = await library({ 'a.md': 'old', 'b.md': 'old' });
  await l.sync();
  l.write({ 'a.md': large, 'b.md': 'new' });
  const cut = new AbortController();
  await expect(l.sync({ signal: cut.signal, onProgress: () => cut.abort() })).rejects.toThrow('aborted');
  expect([await l.found('old'), await l.found('new')]).toEqual([['a.md', 'b.md'], []]);
  expect(await l.sync()).toEqual({ ...NONE, changed: 1, unchanged: 1 });
  expect(await l.found('old')).toEqual([]);
  expect(await l.sql('SELECT count(*)::int FROM knowledge_passage')).toEqual([{ count: SEGMENT_PASSAGES + 1 }]);
});

test('a sync waits for a live lease, takes over a dead one, and its former holder can write nothing', async () => {
  const l = await library({ 'a.md': 'apple' });
  const former = await claimSource(l.store, l.source.id, 600_000);
  const onWait = vi.fn(() => l.sql('UPDATE knowledge_source SET lease_until = now()'));
  expect(await l.sync({ onWait })).toEqual({ ...NONE, added: 1 });
  expect(onWait).toHaveBeenCalledOnce();
  l.write({ 'a.md': 'olive' });
  await expect(syncSource(l.services, l.source, former, { signal })).rejects.toThrow(LeaseLost);
  expect([await l.found('apple'), (await l.sql('SELECT FROM knowledge_segment')).length]).toEqual([['a.md'], 1]);
});

test('running workers sync by themselves, and only one of them when a sync is due', async () => {
  const l = await library(
    { 'a.md': 'apple' },
    { ...HANDBOOK, knowledge: { handbook: { path: 'handbook', refresh: '1s' } } },
  );
  const stop = new AbortController();
  const workers = [1, 2].map(() => keepInSync(l.services, stop.signal));
  await eventually(async () => expect(await l.found('apple')).toEqual(['a.md']));
  l.write({ 'b.md': 'banana' });
  await eventually(async () => expect(await l.found('banana')).toEqual(['b.md']));
  stop.abort();
  await Promise.all(workers);
  expect(await claimSource(l.store, l.source.id, 1000, { refreshMs: 600_000, retryMs: 0 })).toBeUndefined();
  expect(await claimSource(l.store, l.source.id, 1000)).toBeDefined();
});

test('a damaged file or a missing folder keeps what was indexed, and is named', async () => {
  const l = await library({ 'a.docx': docx(paragraph('apple')) });
  await l.sync();
  l.write({ 'a.docx': Buffer.from('%PDF-1.7 cut short') });
  for (const retry of [true, false]) {
    await l.sync({ retry });
    expect((await l.state()).problems).toMatchObject([
      { document: 'a.docx', message: expect.stringContaining('damaged') },
    ]);
  }
  expect(await checkKnowledge(l.config)).toMatchObject([
    { status: 'ok', message: expect.stringMatching(/^1 file in .*last synced/) },
    { status: 'warning', message: expect.stringMatching(/^a\.docx: .*damaged/) },
  ]);

  renameSync(l.path(''), join(l.cwd, 'away'));
  expect(await l.sync()).toBeUndefined();
  expect((await l.state()).failure).toContain('There is no folder');
  expect(await checkKnowledge(l.config)).toMatchObject([{ status: 'failed' }]);
  expect(await l.found('apple')).toEqual(['a.docx']);

  l.write({ 'a.docx': 'olive' });
  await l.sync();
  expect(await l.state()).toMatchObject({ failure: undefined, problems: [] });
});

test("what is hidden, Agate's own or outside the folder is left out, and secrets are redacted", async () => {
  const key = 'sk-test-0123456789';
  const names = [
    '.env',
    '.git/a',
    'node_modules/a.md',
    'data/a.md',
    'sub/agate.yaml',
    '~$a.docx',
    'prod.env',
    'a.png',
    '../outside.md',
  ];
  const files = { ...Object.fromEntries(names.map((name) => [name, 'apple'])), 'sub/a.md': `apple ${key}` };
  const l = await library(files, HANDBOOK, { AGATE_DATA_DIR: 'handbook/data', ANTHROPIC_API_KEY: key });
  const links = { out: '../outside.md', env: '.env', state: 'data/a.md', 'sub/up': '..', dead: 'nothing' };
  for (const [name, target] of Object.entries({ ...links, 'alias.md': 'sub/a.md' })) symlinkSync(target, l.path(name));
  await l.sync();
  expect(await l.search('apple')).toMatchObject([
    { document: 'alias.md', text: 'apple [redacted]' },
    { document: 'sub/a.md' },
  ]);
  expect((await l.state()).problems.map(({ document }) => document).sort()).toEqual(Object.keys(links).sort());
});

test('files give the same passages however they were saved, and a sheet keeps its name', async () => {
  const text = '# Café\n\nThe café opens at nine.\n';
  const l = await library({
    'a.md': text,
    'b.MD': `\ufeff${text.replaceAll('\n', '\r\n')}`,
    'c.txt': Buffer.from(`\ufeff${text}`, 'utf16le'),
    'd.HTML': '<h1>Café</h1><p>The caf&eacute; opens at nine.</p>',
    'e.docx': docx(paragraph('Café', '<w:outlineLvl w:val="0"/>') + paragraph('The café opens at nine.')),
    'f.xlsx': xlsx({ Prices: worksheet(`<row>${textCell('espresso')}</row>`) }),
    'g.md': `${text}\0`,
    'h.md': `---\ntitle: "Caf\\0é"\n---\nThe café opens at nine.data:image/png;base64,${'A'.repeat(9000)}`,
  });
  await l.sync();
  expect((await l.state()).problems).toEqual([]);
  expect(await l.search('cafe')).toMatchObject(Array(7).fill({ titles: ['Café'], text: 'The café opens at nine.' }));
  expect(await l.search('espresso')).toMatchObject([{ place: expect.stringMatching(/^sheet .*Prices/) }]);
});

test("a source's index goes a day after it has left every config, and no sooner", async () => {
  const l = await library({ 'a.md': 'apple' });
  await l.sync();
  const without = { ...l.services, config: await l.configure({}) };
  const age = () => l.sql("UPDATE knowledge_source SET wanted_at = now() - interval '25 hours'");
  await age();
  await dropUnwanted(l.services, signal);
  await dropUnwanted(without, signal);
  expect(await l.found('apple')).toEqual(['a.md']);
  await age();
  await dropUnwanted(without, signal);
  for (const table of ['source', 'segment', 'document', 'passage', 'postings'])
    expect(await l.sql(`SELECT FROM knowledge_${table}`)).toEqual([]);
});

test.for([
  [{}, 'either path'],
  [{ path: 'a', sitemap: 'https://a.example/s.xml' }, 'either path'],
  [{ path: 'https://a.example' }, 'write sitemap'],
  [{ path: 'a', url: 'a.example/{path}' }, 'starts with https://'],
  [{ path: 'a', url: 'https://a.example/{file}' }, 'Write {path}'],
  [{ path: 'a', url: 'https://a.example{path}' }, 'slash before'],
  [{ sitemap: 'https://a.example/s.xml', url: 'https://a.example/{path}' }, 'Remove url'],
])('the source %j is refused', async ([source, message]) => {
  const problems = await folder().problems({ 'agate.yaml': JSON.stringify({ knowledge: { a: source } }) });
  expect(problems).toEqual([expect.stringContaining(message)]);
});
