#!/usr/bin/env node
import { existsSync } from 'node:fs';

const built = new URL('../dist/bin/agate.js', import.meta.url);
if (!existsSync(built)) {
  console.error(
    'Agate has not been built. In a clone, run `npm ci`. An install from git with --ignore-scripts skips the build:\n' +
      'install it without that flag, or install the tarball that `npm pack` makes in a clone.',
  );
  process.exit(1);
}
await import(built.href);
