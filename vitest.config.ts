import { defineConfig } from 'vitest/config';

/** A run that includes none of these files starts no Postgres. */
const WITH_DATABASE = ['test/{store,queue,sessions,review,gateway,worker,e2e}/**/*.test.ts'];

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    projects: [
      { extends: true, test: { name: 'plain', include: ['test/**/*.test.ts'], exclude: WITH_DATABASE } },
      {
        extends: true,
        test: { name: 'database', include: WITH_DATABASE, globalSetup: 'test/support/global-setup.ts' },
      },
    ],
  },
});
