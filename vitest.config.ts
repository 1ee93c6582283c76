import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

/** A run that includes none of these files starts no Postgres. */
const WITH_DATABASE = [
  'test/{store,connections,upgrade,queue,sessions,admission,turns,memory,knowledge,delegation,spending,review,data,gateway,worker,verify,schedules,console,e2e}/**/*.test.ts',
  'test/alerts/{storm,webhook}.test.ts',
  'test/health/{record,bot}.test.ts',
  'test/tools/{approvals,crash,pipeline,uncertain}.test.ts',
  'test/tools/files/{conversations,old-layouts}.test.ts',
  'test/report/*.test.ts',
  'test/reload/{requests,bot,rights}.test.ts',
  'test/improve/search/gather.test.ts',
];

/** A module can be replaced only in a process that has not loaded it yet. */
const APART = readdirSync('test', { recursive: true, encoding: 'utf8' })
  .map((name) => `test/${name}`)
  .filter((path) => path.endsWith('.test.ts') && readFileSync(path, 'utf8').includes('vi.mock('));

export default defineConfig({
  resolve: {
    alias: [{ find: /^(.*\/core|\.)\/package\.js$/, replacement: resolve('test/support/built-children.ts') }],
  },
  test: {
    // Much of a test's time is spent waiting for a lease or a process.
    maxWorkers: availableParallelism() + 2,
    // A worker loads Agate and the SDKs once, not for each file.
    isolate: false,
    // A larger young generation is collected less often. WebAssembly is left unoptimized, as in apps/cli/main.ts.
    execArgv: [
      '--min-semi-space-size=32',
      '--max-semi-space-size=64',
      '--no-wasm-tier-up',
      '--no-wasm-dynamic-tiering',
    ],
    // A second run need not compile the source again.
    experimental: { fsModuleCache: true },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 45_000 } },
    unstubEnvs: true,
    projects: [
      { extends: true, test: { name: 'apart', include: APART, exclude: WITH_DATABASE, isolate: true } },
      {
        extends: true,
        test: { name: 'database', include: WITH_DATABASE, globalSetup: 'test/support/global-setup.ts' },
      },
      { extends: true, test: { name: 'plain', include: ['test/**/*.test.ts'], exclude: [...WITH_DATABASE, ...APART] } },
    ],
  },
});
