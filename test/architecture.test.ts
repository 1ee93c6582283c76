import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** Imports point down this list, never up. */
const LAYERS = [
  ...['cli', 'console', 'mcp', 'gateway', 'worker'].map((name) => `apps/${name}`),
  ...[
    'crucible',
    'sessions',
    'memory',
    'delegation',
    'turns',
    'review',
    'schedules',
    'verify',
    'agent',
    'tools',
    'hooks',
    'channels',
    'models',
  ]
    .concat(['queue', 'store', 'programs', 'config', 'core'])
    .map((name) => `libs/${name}`),
];

const SDK_HOMES = [
  [/^@slack\//, 'libs/channels/slack/'],
  [/^(discord\.js|@discordjs\/)/, 'libs/channels/discord/'],
  [/^grammy/, 'libs/channels/telegram/'],
  [/^(@anthropic-ai\/|openai|@typesafe-ai\/)/, 'libs/models/'],
  [/^(bullmq|ioredis)/, 'libs/queue/'],
  [/^(@prisma\/|pg$|libs\/store\/generated)/, 'libs/store/'],
  [/^libs\/crucible/, 'libs/crucible/', 'apps/cli/crucible/', 'apps/cli/commands/crucible.ts'],
  [/^@modelcontextprotocol\//, 'libs/tools/mcp/', 'apps/mcp/'],
];

const layerOf = (path) => LAYERS.findIndex((layer) => path.startsWith(`${layer}/`));

function breaches(file, source) {
  if (layerOf(file) < 0) return [`${file} is in no layer`];
  return [...source.matchAll(/(?:\bfrom |\bimport\(?\s*)'([^']+)'/g)].flatMap(([, specifier]) => {
    const target = specifier.startsWith('.') ? join(dirname(file), specifier) : specifier;
    const [, ...homes] = SDK_HOMES.find(([pattern]) => pattern.test(target)) ?? [0, ''];
    const isUp = layerOf(target) >= 0 && layerOf(target) < layerOf(file);
    const isTooWorldly = file.startsWith('libs/agent/') && /^libs\/(channels|queue|store)\//.test(target);
    return isUp || isTooWorldly || !homes.some((home) => file.startsWith(home)) ? [`${file} imports ${target}`] : [];
  });
}

test('imports point down, and each SDK stays in its own folder', () => {
  const files = ['apps', 'libs']
    .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => join(root, name)))
    .filter((file) => file.endsWith('.ts') && !file.includes('/generated/'));
  expect(files.length).toBeGreaterThan(100);
  expect(files.flatMap((file) => breaches(file, readFileSync(file, 'utf8')))).toEqual([]);
});

test.for([
  ['libs/core/a.ts', "import { x } from '../store/store.js';"],
  ['libs/store/a.ts', "await import('../../apps/cli/boot.js');"],
  ['libs/agent/a.ts', "import type { Store } from '../store/store.js';"],
  ['libs/sessions/a.ts', "import { Bot } from 'grammy';"],
  ['apps/worker/a.ts', "export * from '../../libs/crucible/decide.js';"],
  ['libs/utils/a.ts', ''],
])('%s may not say: %s', ([file, source]) => {
  expect(breaches(file, source)).toHaveLength(1);
});
