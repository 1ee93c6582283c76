import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// `npm run test:integrations`: Agate beside real programs of other makers, and the runs of a whole fleet or campaign.
// These are no part of `npm test`.
export default defineConfig({
  test: {
    include: ['test/integrations/**/*.integration.ts'],
    globalSetup: ['test/integrations/programs.ts', 'test/support/global-setup.ts'],
    maxWorkers: availableParallelism(),
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 45_000 } },
  },
});
