import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** Imports point down this list, never up. */
const LAYERS = [
  ...['cli', 'console', 'mcp', 'gateway', 'worker'].map((name) => `apps/${name}`),
  ...[
    'improve',
    'crucible',
    'report',
    'reload',
    'memory',
    'knowledge',
    'schedules',
    'delegation',
    'connections',
    'admission',
    'sessions',
    'health',
    'turns',
    'review',
    'spending',
  ]
    .concat([
      'verify',
      'agent',
      'tools',
      'hooks',
      'documents',
      'channels',
      'models',
      'queue',
      'store',
      'programs',
      'config',
      'core',
    ])
    .map((name) => `libs/${name}`),
];

const FEATURE = /^libs\/(memory|knowledge|schedules|delegation|connections)\//;

/** Nothing in the runtime imports these, but for the console's reading of stored audits. */
const EXPERIMENTS = ['crucible', 'audit', 'improve'].flatMap((name) => [
  `libs/${name}/`,
  `apps/cli/${name}/`,
  `apps/cli/commands/${name}.ts`,
]);

const SDK_HOMES = [
  [/^@slack\//, 'libs/channels/slack/'],
  [/^(discord\.js|@discordjs\/)/, 'libs/channels/discord/'],
  [/^openid-client/, 'libs/review/company/provider.ts'],
  [/^grammy/, 'libs/channels/telegram/'],
  [/^(@anthropic-ai\/|@azure\/|google-auth-library|openai|@typesafe-ai\/)/, 'libs/models/'],
  [/^(bullmq|ioredis)/, 'libs/queue/'],
  [/^(@prisma\/|pg$|libs\/store\/generated)/, 'libs/store/'],
  [/^libs\/improve\/(dimensions|report|result|runs)\.ts/, ...EXPERIMENTS, 'apps/console/pages/audits.ts'],
  [/^libs\/(crucible|improve)/, ...EXPERIMENTS],
  [/^@modelcontextprotocol\//, 'libs/tools/mcp/sdk.ts', 'libs/tools/mcp/auth/', 'apps/mcp/'],
];

const SOURCES = new Map(
  ['apps', 'libs']
    .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => join(root, name)))
    .filter((file) => file.endsWith('.ts') && !file.includes('/generated/'))
    .map((file) => [file, readFileSync(file, 'utf8')]),
);

const layerOf = (path) => LAYERS.findIndex((layer) => path.startsWith(`${layer}/`));

/** Imports of types and lazy imports count too. */
const importsOf = (file, source) =>
  [...source.matchAll(/(?:\bfrom |\bimport\(?\s*)'([^']+)'/g)].map(([, specifier]) =>
    specifier.startsWith('.') ? join(dirname(file), specifier).replace(/\.js$/, '.ts') : specifier,
  );

function breaches(file, source) {
  if (layerOf(file) < 0) return [`${file} is in no layer`];
  return importsOf(file, source).flatMap((target) => {
    const [, ...homes] = SDK_HOMES.find(([pattern]) => pattern.test(target)) ?? [0, ''];
    const isUp = layerOf(target) >= 0 && layerOf(target) < layerOf(file);
    const isTooWorldly = file.startsWith('libs/agent/') && /^libs\/(channels|queue|store)\//.test(target);
    const joinsFeatures = FEATURE.test(file) && FEATURE.test(target) && layerOf(file) !== layerOf(target);
    const isAway = !homes.some((home) => file.startsWith(home));
    return isUp || isTooWorldly || joinsFeatures || isAway ? [`${file} imports ${target}`] : [];
  });
}

/** One path for each import that closes a circle. */
function circles(sources) {
  const found = [];
  const done = new Set();
  function visit(file, path) {
    if (path.includes(file)) return found.push([...path.slice(path.indexOf(file)), file].join(' > '));
    if (done.has(file) || !sources.has(file)) return;
    for (const target of importsOf(file, sources.get(file))) visit(target, [...path, file]);
    done.add(file);
  }
  for (const file of sources.keys()) visit(file, []);
  return found;
}

test('imports point down, features stay apart, and each SDK stays in its own folder', () => {
  expect(SOURCES.size).toBeGreaterThan(100);
  expect([...SOURCES].flatMap(([file, source]) => breaches(file, source))).toEqual([]);
});

test('signing in to MCP servers uses the SDK in one file at most', () => {
  const files = [...SOURCES].filter(
    ([file, source]) => file.startsWith('libs/tools/mcp/auth/') && source.includes("'@modelcontextprotocol/"),
  );
  expect(files.length).toBeLessThanOrEqual(1);
});

test('no import goes in a circle', () => {
  expect(circles(SOURCES)).toEqual([]);
});

test('a circle inside one folder is found, even through a type', () => {
  const sources = new Map([
    ['libs/core/a.ts', "import { b } from './b.js';"],
    ['libs/core/b.ts', "import type { A } from './a.js';"],
  ]);
  expect(circles(sources)).toEqual(['libs/core/a.ts > libs/core/b.ts > libs/core/a.ts']);
});

test.for([
  ['libs/core/a.ts', "import { x } from '../store/store.js';"],
  ['libs/store/a.ts', "await import('../../apps/cli/boot.js');"],
  ['libs/agent/a.ts', "import type { Store } from '../store/store.js';"],
  ['libs/sessions/a.ts', "import { Bot } from 'grammy';"],
  ['libs/memory/a.ts', "import { x } from '../schedules/time.js';"],
  ['apps/worker/a.ts', "export * from '../../libs/crucible/decide.js';"],
  ['libs/tools/mcp/a.ts', "import type { Tool } from '@modelcontextprotocol/sdk/types.js';"],
  ['libs/utils/a.ts', ''],
])('%s may not say: %s', ([file, source]) => {
  expect(breaches(file, source)).toHaveLength(1);
});
