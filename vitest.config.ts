import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

/** A run that includes none of these files starts no Postgres. */
const WITH_DATABASE = [
  'test/{store,upgrade,queue,sessions,admission,turns,memory,knowledge,delegation,spending,review,data,gateway,worker,verify,schedules,console,e2e}/**/*.test.ts',
  'test/health/{record,bot}.test.ts',
  'test/tools/{approvals,crash,pipeline,uncertain}.test.ts',
  'test/tools/files/{conversations,old-layouts}.test.ts',
];

export default defineConfig({
  resolve: { alias: [{ find: /^.*\/core\/package\.js$/, replacement: resolve('test/support/built-children.ts') }] },
  test: {
    // Much of a test's time is spent waiting for a lease or a process.
    maxWorkers: availableParallelism() + 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    unstubEnvs: true,
    projects: [
      { extends: true, test: { name: 'plain', include: ['test/**/*.test.ts'], exclude: WITH_DATABASE } },
      {
        extends: true,
        // Without isolation, a worker loads Agate and the messengers' SDKs once, not for each file.
        test: { name: 'database', include: WITH_DATABASE, globalSetup: 'test/support/global-setup.ts', isolate: false },
      },
    ],
  },
});
