import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { catalog } from '../../apps/cli/catalog.js';
import { reloadText, reloadView } from '../../apps/cli/views/reload.js';
import { readConfig } from '../../libs/config/load.js';
import { APPLIED, isWithin, reloaded, valueAt } from '../../libs/config/reloading.js';
import { silentLog } from '../../libs/core/log.js';
import { liveRedactor } from '../../libs/core/secrets.js';
import { driftAmong } from '../../libs/reload/drift.js';
import { openReloader } from '../../libs/reload/reloader.js';
import { folder } from '../config/folder.js';

const skill = (body) => `---\nname: greet\ndescription: Greets.\n---\n${body}`;
const BINDING = 'bindings: [{ chat: "telegram:dm", users: [100001] }]';

async function running(files, { env = {}, prepare = async () => () => {} } = {}) {
  const { cwd, load } = folder();
  await load(files, env);
  const read = () => readConfig({ cwd, env, catalog });
  const reading = await read();
  const reloader = await openReloader({ ...reading, read, prepare, log: silentLog });
  const edit = (changed) => load(changed, env).then(reloader.reload, reloader.reload);
  return { ...reloader, config: reading.config, edit };
}

test('the table has one row for each key of the schema, and the manual lists the variables that need a restart', () => {
  const { properties } = JSON.parse(readFileSync('agate.schema.json', 'utf8'));
  const rows = Object.keys(APPLIED).filter((setting) => !APPLIED[setting].variable);
  const keys = Object.keys(properties).flatMap((section) =>
    rows.includes(section) ? section : Object.keys(properties[section].properties).map((key) => `${section}.${key}`),
  );
  expect(rows.sort()).toEqual(keys.sort());

  const [, listed] = /These need a restart: (.*?)\.\n\n/s.exec(readFileSync('docs/configuration.md', 'utf8'));
  const names = Object.values(APPLIED).flatMap(({ by, variable }) => (by === 'restart' && variable ? variable : []));
  expect(listed.replaceAll('`', '').split(/,\s+/).sort()).toEqual(names.sort());
});

test('each setting has its new value if it reloads and its old one if not, and no secret is forgotten', () => {
  const configOf = (mark) => {
    const config = { secrets: [mark], unset: [] };
    for (const setting of Object.keys(APPLIED)) {
      const [section, key] = setting.split('.');
      config[section] = key ? { ...config[section], [key]: mark } : mark;
    }
    return config;
  };
  const old = { ...configOf('old'), learnt: 'at run time' };
  const next = reloaded(old, configOf('new'));
  for (const [setting, { by }] of Object.entries(APPLIED))
    expect([setting, valueAt(next, setting), valueAt(old, setting)]).toEqual([
      setting,
      by === 'reload' ? 'new' : 'old',
      'old',
    ]);
  expect(next).toMatchObject({ secrets: ['old', 'new'], learnt: 'at run time' });
  expect(isWithin('web', 'webhooks.alerts')).toBe(false);
});

test('a reload says what changed and what needs a restart, until that is undone', async () => {
  const files = { 'agate.yaml': '', 'AGENT.md': 'Be brief.', 'skills/greet/SKILL.md': skill('Say hello.') };
  const { config, edit, hash } = await running(files);
  const outcome = await edit({
    'agate.yaml': `${BINDING}\nlanes: { global: 3, perWorker: 2 }\nagents: { second: }`,
    'AGENT.md': 'Be kind.',
    'skills/greet/SKILL.md': skill('Say good day.'),
    '.env': 'AGATE_LOG_LEVEL=debug',
  });
  expect(outcome).toMatchObject({
    changed: [
      'bindings',
      'agents.default.instructions',
      'agents.default.skills',
      'agents.second.instructions',
      'agents.second.skills',
      'lanes.global',
    ],
    needRestart: ['lanes.perWorker', 'AGATE_LOG_LEVEL'],
  });
  expect(config).toMatchObject({ lanes: { global: 3, perWorker: 64 }, logLevel: 'info', bindings: [{ chat: 'dm' }] });
  expect(hash()).not.toBe(outcome.fileHash);
  expect(await edit({})).toEqual({ ...outcome, changed: [] });

  const undone = await edit({ 'agate.yaml': `${BINDING}\nlanes: { global: 3 }\nagents: { second: }`, '.env': '' });
  expect(undone).toEqual({ changed: [], needRestart: [], fileHash: hash() });
});

test('a skill that has been broken fails a reload, and one that was broken at the start does not', async () => {
  const files = { 'agate.yaml': '', 'skills/greet/SKILL.md': skill('Say hello.'), 'skills/old/SKILL.md': 'No header.' };
  const { config, edit } = await running(files);
  const { problem } = await edit({ 'agate.yaml': BINDING, 'skills/greet/SKILL.md': '---\nname: greet\n---' });
  expect(problem).toMatch(/^\S+greet\/SKILL\.md:1: Give it a line "description: …" with one value\.$/);
  expect(config.bindings).toEqual([]);
  const mended = {
    'skills/greet/SKILL.md': skill('Say hello.'),
    'skills/old/SKILL.md': '\nNo header, on another line.',
  };
  expect(await edit(mended)).toMatchObject({ changed: ['bindings'] });
});

test('a new key is named by its section alone, and both keys are redacted from then on', async () => {
  const { config, edit } = await running({ '.env': 'ANTHROPIC_API_KEY=sk-first-key' });
  const redact = liveRedactor(config);
  expect(redact('sk-first-key sk-second-key')).toBe('[redacted] sk-second-key');
  expect(await edit({ '.env': 'ANTHROPIC_API_KEY=sk-second-key' })).toMatchObject({ changed: ['providers'] });
  expect(config.providers.anthropic.apiKey).toBe('sk-second-key');
  expect(redact('sk-first-key sk-second-key')).toBe('[redacted] [redacted]');
});

test('what the process learns while a reload is being prepared stays', async () => {
  async function prepare() {
    config.memberships = { groups: 'newer' };
    return () => {};
  }
  const { config, edit } = await running({}, { prepare });
  config.memberships = { groups: 'older' };
  expect(await edit({ 'agate.yaml': BINDING })).toMatchObject({ changed: ['bindings'] });
  expect(config.memberships).toEqual({ groups: 'newer' });
});

test('a broken file changes nothing, and nor does one that this process cannot run with', async () => {
  const prepare = async (next) => Promise.reject(new Error(`Refused ${next.providers.anthropic.apiKey}`));
  const { config, edit, hash } = await running({ 'agate.yaml': BINDING }, { prepare });
  const before = [structuredClone(config.bindings), hash()];
  expect((await edit({ 'agate.yaml': '\nbindigs: []' })).problem).toContain('agate.yaml:2: bindigs: Unknown key');
  expect(await edit({ 'agate.yaml': '', '.env': 'ANTHROPIC_API_KEY=sk-second-key' })).toEqual({
    problem: 'Refused [redacted]',
  });
  expect([config.bindings, hash()]).toEqual(before);
});

test('the hash depends on neither the folder, the variables, comments nor the order of keys', async () => {
  const lines = [
    BINDING,
    `mcp: { wiki: { url: "https://wiki.example.org/mcp", effect: read, headers: { X-Key: "\${WIKI_KEY}" } } }`,
    'agents: { default: { workspace: ./work } }',
    '# A comment',
  ];
  const filesOf = (yaml, end = '\n') => ({
    'agate.yaml': yaml.join(end),
    'AGENT.md': `Be brief.${end}`,
    'skills/greet/SKILL.md': skill('Say hello.').replaceAll('\n', end),
  });
  const gateway = await running(filesOf(lines));
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(lines, { minLength: 4 }), fc.constantFrom('\n', '\r\n'), async (yaml, end) => {
      const worker = await running(filesOf(yaml, end), { env: { WIKI_KEY: 'a-secret-value', AGATE_DATA_DIR: 'data' } });
      expect(worker.hash()).toBe(gateway.hash());
    }),
    { seed: 1, numRuns: 6 },
  );
  expect((await running({ ...filesOf(lines), 'AGENT.md': 'Be kind.' })).hash()).not.toBe(gateway.hash());
});

const done = (fileHash, more) => ({ changed: [], needRestart: [], fileHash, ...more });

test('a process that differs is named with its remedy, by the files or else by the others', () => {
  const processes = [
    { name: 'a', configHash: 'new' },
    { name: 'b', configHash: 'new' },
    { name: 'c', configHash: 'old', outcome: done('old') },
    { name: 'd', configHash: 'half', outcome: done('new', { needRestart: ['hooks'] }) },
    { name: 'e', configHash: 'older', outcome: { problem: 'No key.' } },
  ];
  expect(driftAmong(processes, 'new')).toEqual([
    { name: 'c', message: expect.stringContaining('the files have new. Give it the same files') },
    { name: 'd', message: expect.stringContaining('Restart it to apply hooks.') },
    { name: 'e', message: expect.stringContaining('Its last reload failed. No key.') },
  ]);
  expect(driftAmong(processes, undefined).map(({ name }) => name)).toEqual(['c', 'd', 'e']);
});

test('the report names each process that does not have these files in force', () => {
  const processes = [
    { name: 'a', outcome: done('new', { changed: ['bindings'], needRestart: ['hooks'] }) },
    { name: 'b' },
    { name: 'c', outcome: { problem: 'No key.' } },
    { name: 'd', outcome: done('old') },
  ];
  expect(reloadText(reloadView(processes, 'new', 30))).toMatch(
    /^Reloaded 1 of 4 processes\.\nChanged: bindings\nNeeds a restart: hooks\nb: .*within 30 s.*\nc: .*No key\.\nd: .*differ/,
  );
  expect([processes, processes.slice(0, 1), []].map((each) => reloadView(each, 'new', 30).ok)).toEqual([
    false,
    true,
    false,
  ]);
});
