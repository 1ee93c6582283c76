import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { catalog } from '../../../apps/cli/catalog.js';
import { askForDocuments, documentsByFlag } from '../../../apps/cli/init/documents.js';
import { configText } from '../../../apps/cli/init/templates.js';
import { loadConfig } from '../../../libs/config/load.js';

const home = mkdtempSync(join(tmpdir(), 'agate-'));
afterAll(() => rmSync(home, { recursive: true }));
const cwd = join(home, 'bot');
const ODD = `it's #1: "a\\ b" \${X}`;
for (const name of ['bot/Our docs/a.md', `bot/${ODD}/a.md`, "bot/Kim's/a.md", 'Wiki pages/a.md', 'bot/bare/.hidden']) {
  mkdirSync(dirname(join(home, name)), { recursive: true });
  writeFileSync(join(home, name), 'Text.');
}

/** Runs the step with these answers, all of which must be asked for. */
async function run(answers, { flags = {}, configFile = join(cwd, 'agate.yaml'), step = askForDocuments } = {}) {
  const findings = [];
  const next = async () => (answers.length > 0 ? answers.shift() : expect.unreachable('One question too many'));
  const dialogue = { optional: next, confirm: next, report: (finding) => findings.push(finding) };
  const path = await step(configFile, { cwd, env: { HOME: home }, flags, dialogue, variables: new Map() });
  expect(answers).toEqual([]);
  return { path, said: findings.map(({ status, message }) => `${status} ${message}`).join('\n') };
}

test.for([
  ['Our docs', './Our docs'],
  ['  ./Our docs/ ', './Our docs'],
  ['"Our docs"', './Our docs'],
  ['“Our docs”/', './Our docs'],
  ['Our\\ docs ', './Our docs'],
  ["'Kim'\\''s' ", "./Kim's"],
  ['~/bot/Our docs', './Our docs'],
  ['~/"Wiki pages"', '~/Wiki pages'],
  ["'~/Wiki pages/'", '~/Wiki pages'],
  ['$HOME/Wiki\\ pages', '~/Wiki pages'],
  ['../Wiki pages', '../Wiki pages'],
  [ODD, `./${ODD}`],
])('%s is written as %s, and the config leads to that folder', async ([typed, written]) => {
  const { path, said } = await run([typed]);
  expect([path, said]).toEqual([written.replace('~', home), expect.stringMatching(/^ok .* holds 1 file\./)]);
  const audience = { users: ['1'], chats: [] };
  const draft = { model: { provider: 'anthropic', id: 'main' }, platform: 'telegram', audience, documents: path };
  writeFileSync(join(cwd, 'agate.yaml'), configText(draft, 'agate.schema.json'));
  expect(await loadConfig({ cwd, env: {}, catalog })).toMatchObject({
    knowledge: { docs: { path: resolve(cwd, path) } },
    agents: { default: { knowledge: ['docs'] } },
  });
});

test('a path is typed from the working folder, and written from that of the config', async () => {
  expect((await run(['Our docs'], { configFile: join(cwd, 'etc/agate.yaml') })).path).toBe('../Our docs');
});

test.for([
  ['missing', /^failed There is no folder .*bot\/missing\./],
  ['Our docs/a.md', /^failed .*a\.md is a file/],
  ['https://wiki.example.org', /^failed This is a site/],
])('%s is refused, and the question can then be skipped', async ([typed, why]) => {
  expect(await run([typed, ' '])).toEqual({ path: undefined, said: expect.stringMatching(why) });
});

test.for([
  ['bare', './bare', /^warning .* holds no documents/],
  ['.', './', /^warning .* could quote any file/],
  ['~', home, /^warning .* could quote any file/],
])('%s is used only if its user is sure, or gave it as a flag', async ([typed, path, why]) => {
  const used = { path, said: expect.stringMatching(why) };
  expect((await run([typed, false, ''])).path).toBeUndefined();
  expect(await run([typed, true])).toEqual(used);
  expect(await run([], { flags: { knowledge: typed }, step: documentsByFlag })).toEqual(used);
});

test('a command that gives the ids as flags is asked nothing', async () => {
  expect(await run([], { flags: { user: ['1'] } })).toEqual({ path: undefined, said: '' });
});
