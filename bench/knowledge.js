// npm run bench:knowledge -- FOLDER [PASSAGES]. FOLDER has documents.jsonl and questions.jsonl; see docs/knowledge.md.
// Measures recall on them, and then sync and search on a made-up collection of 100,000 passages. 0 skips that.
import { mkdir, mkdtemp, readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { mean, quantile } from 'd3-array';
import { randomLcg } from 'd3-random';
import MiniSearch from 'minisearch';
import { openDatabase, withBoot } from '../dist/apps/cli/boot.js';
import { STOP_WORDS } from '../dist/libs/knowledge/index/stop-words.js';
import { sourcesOf } from '../dist/libs/knowledge/scope.js';
import { searchKnowledge } from '../dist/libs/knowledge/search.js';
import { syncNow } from '../dist/libs/knowledge/syncer.js';
import { sourceState } from '../dist/libs/store/knowledge/sources.js';
import { openStore } from '../dist/libs/store/store.js';

const [folder, size = '100000'] = process.argv.slice(2);
const PASSAGES = Number(size);
const PASSAGES_PER_FILE = 10;
if (!folder || !Number.isInteger(PASSAGES / (10 * PASSAGES_PER_FILE))) {
  console.error('Usage: npm run bench:knowledge -- FOLDER [PASSAGES, a multiple of 100]');
  process.exit(2);
}

const linesOf = async (name) =>
  (await readFile(resolve(process.env.INIT_CWD ?? '.', folder, `${name}.jsonl`), 'utf8'))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const [documents, questions] = [await linesOf('documents'), await linesOf('questions')];
const cwd = await mkdtemp(join(tmpdir(), 'agate-bench-'));
const anHourAgo = new Date(Date.now() - 3_600_000);

async function save(path, text) {
  await mkdir(dirname(join(cwd, path)), { recursive: true });
  await writeFile(join(cwd, path), text);
  await utimes(join(cwd, path), anHourAgo, anHourAgo);
}

async function timed(run) {
  const [startedAt, before] = [performance.now(), process.cpuUsage()];
  await run();
  const { user, system } = process.cpuUsage(before);
  return { ms: performance.now() - startedAt, cpuMs: (user + system) / 1000 };
}

function heldMegabytes() {
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 2 ** 20;
}

/** Each passage is eight of the collection's sentences, with three made-up codes, so that its vocabulary grows too. */
function madeUpPassages(count) {
  const random = randomLcg(0.5);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const sentences = documents
    .flatMap(({ text }) => text.split(/(?<=[.?!])\s+|\n/))
    .filter((sentence) => /^\p{L}.{30,250}$/u.test(sentence));
  const code = () => `E${Math.floor(random() ** 3 * 300_000)}`;
  return Array.from({ length: count }, (_, id) => ({
    id,
    title: pick(sentences).split(' ').slice(0, 4).join(' '),
    text: [...Array.from({ length: 8 }, () => pick(sentences)), code(), code(), code()].join(' '),
  }));
}

async function saveAsFiles(source, passages) {
  for (let at = 0; at < passages.length; at += PASSAGES_PER_FILE) {
    const sections = passages.slice(at, at + PASSAGES_PER_FILE).map(({ title, text }) => `## ${title}\n\n${text}\n`);
    await save(`${source}/${Math.floor(at / 1000)}/${at}.md`, sections.join('\n'));
  }
}

async function measureRecall({ sync, search }) {
  for (const { id, title, text } of documents) await save(`given/${id}.txt`, title ? `${title}\n\n${text}` : text);
  await sync('given');
  const shares = [];
  for (const { question, relevant } of questions) {
    const found = [...new Set((await search('given', question)).map(({ document }) => document))].slice(0, 5);
    shares.push(relevant.filter((id) => found.includes(`${id}.txt`)).length / relevant.length);
  }
  console.log(`Recall at 5: ${mean(shares).toFixed(3)} (${questions.length} questions, ${documents.length} documents)`);
}

async function measureSyncs({ sync, stateOf }, passages) {
  const syncs = {};
  async function measure(label, name) {
    const stalls = monitorEventLoopDelay();
    stalls.enable();
    const { ms, cpuMs } = await timed(() => sync(name));
    stalls.disable();
    syncs[label] = {
      passages: (await stateOf(name)).passages,
      ms: Math.round(ms),
      'of which CPU in Node': Math.round(cpuMs),
      'longest stall, ms': Math.round(stalls.max / 1e6),
      load: +loadavg()[0].toFixed(1),
    };
  }
  await saveAsFiles('small', passages.slice(0, PASSAGES / 10));
  await saveAsFiles('smallAgain', passages.slice(-PASSAGES / 10));
  await saveAsFiles('large', passages);
  await measure('first sync, a tenth', 'small');
  await measure('first sync', 'large');
  // If the two tenths differ much, the machine's load has changed, and says more than the ratio does.
  await measure('first sync, another tenth', 'smallAgain');
  await measure('nothing changed', 'large');
  await save('large/0/0.md', '## Changed\n\nThis file has changed.\n');
  await measure('one file changed', 'large');
  console.table(syncs);
}

async function measureSearches({ search }, passages, heldAtFirst) {
  for (const { question } of questions) await search('large', question);
  const heldByAgate = heldMegabytes();
  const mini = new MiniSearch({ fields: ['title', 'text'] });
  mini.addAll(passages);
  const heldByMini = heldMegabytes() - heldByAgate;
  const withoutStopWords = (term) => (STOP_WORDS.has(term.toLowerCase()) ? null : term.toLowerCase());
  const engines = {
    Agate: (query) => search('large', query),
    MiniSearch: (query) => mini.search(query).slice(0, 8),
    'MiniSearch, no stop words': (query) => mini.search(query, { processTerm: withoutStopWords }).slice(0, 8),
  };
  const times = Object.fromEntries(Object.keys(engines).map((name) => [name, []]));
  for (const { question } of questions)
    for (const [name, run] of Object.entries(engines)) times[name].push((await timed(() => run(question))).ms);
  const row = (ms) => ({ 'median, ms': +quantile(ms, 0.5).toFixed(1), 'p95, ms': +quantile(ms, 0.95).toFixed(1) });
  console.table(Object.fromEntries(Object.entries(times).map(([name, ms]) => [name, row(ms)])));
  console.log(
    `Memory held: Agate ${(heldByAgate - heldAtFirst).toFixed(0)} MiB, MiniSearch ${heldByMini.toFixed(0)} MiB`,
  );
}

try {
  const knowledge = Object.fromEntries(['given', 'small', 'smallAgain', 'large'].map((name) => [name, { path: name }]));
  await save('agate.yaml', JSON.stringify({ knowledge }));
  const env = { AGATE_POSTGRES_BIN: process.env.AGATE_POSTGRES_BIN };
  await withBoot({ cwd, env, logLevel: 'warn' }, async (boot) => {
    const store = openStore((await openDatabase(boot, 'own')).url, boot.log);
    boot.defer(store.close);
    const source = (name) => sourcesOf(boot.config).find((each) => each.name === name);
    const agate = {
      sync: (name) => syncNow({ ...boot, store }, source(name), { signal: new AbortController().signal }),
      search: (name, query) =>
        searchKnowledge(store, { sources: [source(name)], agent: 'default', timezone: 'UTC' }, query, 8),
      stateOf: (name) => sourceState(store, source(name).id),
    };
    await measureRecall(agate);
    if (PASSAGES === 0) return;
    const passages = madeUpPassages(PASSAGES);
    const heldAtFirst = heldMegabytes();
    await measureSyncs(agate, passages);
    await measureSearches(agate, passages, heldAtFirst);
    console.log(`Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}`);
  });
} finally {
  await rm(cwd, { recursive: true, force: true });
}
