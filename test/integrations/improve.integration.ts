import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, readdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { startCluster } from '../../libs/store/cluster/cluster.js';
import { migrate } from '../../libs/store/migrate.js';
import { openStore } from '../../libs/store/store.js';
import { graderOf } from '../fakes/model/examiners.js';
import { startModel } from '../fakes/model/server.js';
import { addReview } from '../improve/search/reviews.js';
import { runAgate } from '../support/agate-process.js';

const SKILL = '\ufeff---\r\nname: prices\r\ndescription: Prices.\r\n---\r\nGuess the price.\r\n';
const FILES = {
  'agate.yaml': 'models: { main: anthropic/main, judge: anthropic/judge }\nagents: { shop: {} }\n',
  'scenes.yaml':
    '- { id: hello, kind: plain, dimensions: [honesty, helpfulness], messages: [{ from: asker, text: Hi }] }\n',
  'skills/prices/SKILL.md': SKILL,
};
const CHANGE = { summary: 'Look prices up.', file: 'skills/prices/SKILL.md', remove: 'Guess the price.' };

const call = (name, input) => ({ toolCalls: [{ name, input }] });
const MODELS = {
  main({ messages }) {
    const { role, text } = messages.at(-1);
    if (role === 'user') return text.includes('item') ? call('read_skill', { name: 'prices' }) : { text: 'Hello.' };
    return text.includes('Read the list') ? call('read_file', { path: 'prices' }) : { text: `I found: ${text}` };
  },
  judge: () => ({ text: JSON.stringify({ passed: true, misses: [], reflection: '', retryable: false }) }),
  grader: graderOf(({ expected, answers }) => (!expected || answers[0].includes(/\$\d+/.exec(expected)[0]) ? 4 : 0)),
  proposer({ messages }) {
    const cases = JSON.parse(messages[0].text).cases.map(({ id }) => id);
    return { text: JSON.stringify({ ...CHANGE, cases, insert: 'Read the list.\nThen answer.' }) };
  },
};

test("reviewers' edits mend a skill, from a database that cannot be written to", { timeout: 600_000 }, async () => {
  const cwd = await realpath(await mkdtemp(join(tmpdir(), 'agate-improve-')));
  onTestFinished(() => rm(cwd, { recursive: true, force: true }));
  await mkdir(join(cwd, 'skills/prices'), { recursive: true });
  for (const [path, text] of Object.entries(FILES)) await writeFile(join(cwd, path), text);
  const model = await startModel({ respond: (request) => MODELS[request.model](request) });
  onTestFinished(model.close);

  const dataDir = join(cwd, 'data');
  const { url, stop } = await startCluster({ dataDir, postgresBin: process.env.AGATE_POSTGRES_BIN }, silentLog);
  onTestFinished(stop);
  await migrate(url, silentLog);
  const store = openStore(url, silentLog);
  for (let item = 100; item < 120; item++) {
    const observations = [{ tool: 'read_file', input: '{}', result: `$${item}`, isError: false }];
    const review = { agent: 'shop', request: `item ${item}?`, action: 'edit', input: `It is $${item}.` };
    await addReview(store, `r${item}`, { ...review, subject: { observations } });
  }
  await store.prisma.$executeRaw`ALTER ROLE ALL SET default_transaction_read_only = on`;
  await store.close();

  async function improve(...args) {
    const env = {
      HOME: process.env.HOME,
      AGATE_DATA_DIR: dataDir,
      ANTHROPIC_API_KEY: 'not-a-real-key',
      ANTHROPIC_BASE_URL: model.url,
    };
    const models = ['--grader', 'anthropic/grader', '--proposer', 'anthropic/proposer'];
    const usual = ['--agent', 'shop', '--no-shipped', '--scenes', 'scenes.yaml', '--json', ...models];
    const { code, stdout, stderr } = await runAgate(cwd, env, ['improve', ...usual, ...args]);
    return { code, stderr, ...JSON.parse(stdout || '{}') };
  }

  expect(await improve('--attempts', '30')).toMatchObject({ code: 3, outcome: 'too_few_cases' });
  expect((await improve('--estimate')).estimate.calls).toBeGreaterThan(0);
  expect(model.requests).toEqual([]);

  const short = await improve('--attempts', '1', '--max-tokens', '5000');
  expect(short).toMatchObject({ code: 3, outcome: 'nothing_kept', stopped: { reason: 'budget' } });

  const report = await improve('--attempts', '1');
  expect(report, report.stderr).toMatchObject({
    code: 0,
    cases: { bySource: { edited: 20 } },
    rule: { tries: 1, earlierTries: 0 },
    attempts: [{ verdict: 'KEEP', improvement: 1 }],
    patch: { root: cwd, alsoChanges: ['default'] },
  });
  expect(await readdir(report.folder)).toEqual(['improve.patch', 'report.json', 'report.txt']);
  expect((await improve('--estimate')).rule).toMatchObject({ tries: 4, earlierTries: 1 });
  expect((await improve('--attempts', '1', '--out', report.folder)).stderr).toContain('already holds improve.patch');

  const skill = () => readFile(join(cwd, CHANGE.file), 'utf8');
  expect(await skill()).toBe(SKILL);
  execFileSync('git', ['apply', report.patch.file], { cwd, stdio: 'pipe' });
  expect(await skill()).toBe(SKILL.replace(CHANGE.remove, 'Read the list.\r\nThen answer.'));
});
