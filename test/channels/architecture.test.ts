import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { MESSENGERS } from '../../libs/channels/messengers.js';

const NAMES = MESSENGERS.map(({ platform }) => platform).join('|');

/** A messenger's name as a value, a key, a folder or the start of a variable. Prose and examples may mention one. */
const NAMING = new RegExp(
  `'(${NAMES})'|^\\s*(${NAMES})\\??: |\\.(${NAMES})\\b|/(${NAMES})/|\\b(${NAMES.toUpperCase()})_`,
  'm',
);

const MAY_NAME = [
  ...MESSENGERS.map(({ platform }) => `libs/channels/${platform}/`),
  'libs/channels/messengers.ts',
  // The published hook types.
  'libs/core/address.ts',
  // Its simulated conversations have to take place somewhere.
  'libs/crucible/agent/conversation.ts',
];

test("no code outside a messenger's folder depends on its name", () => {
  const files = ['apps', 'libs']
    .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => join(root, name)))
    .filter((file) => file.endsWith('.ts') && !file.includes('/generated/'))
    .filter((file) => !MAY_NAME.some((path) => file.startsWith(path)));
  expect(files.length).toBeGreaterThan(100);
  expect(files.filter((file) => NAMING.test(readFileSync(file, 'utf8')))).toEqual([]);
});

test.for([
  "if (platform === 'telegram') {",
  '  discord: 2000,',
  'config.messengers.slack',
  "import('../channels/slack/probe.js')",
  'Set DISCORD_BOT_TOKEN.',
])('that check notices: %s', (source) => {
  expect(source).toMatch(NAMING);
});

test('the catalog, which every command loads, brings no SDK and no tool with it', async () => {
  const skipLazy = {
    name: 'skip-lazy',
    setup: (bundler) =>
      bundler.onResolve({ filter: /./ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : undefined)),
  };
  const { metafile } = await build({
    entryPoints: ['apps/cli/catalog.ts'],
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    plugins: [skipLazy],
    metafile: true,
    write: false,
  });
  const packages = Object.values(metafile.outputs)
    .flatMap(({ imports }) => imports.map(({ path }) => path))
    .filter((path) => !/^(\.|node:)/.test(path));
  // The renderers need this one. `string-width`, which lays out tables, is too slow to load for every command.
  expect([...new Set(packages)]).toEqual(['mdast-util-to-string']);
});
