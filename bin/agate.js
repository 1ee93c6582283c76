#!/usr/bin/env node
import { existsSync } from 'node:fs';

const built = new URL('../dist/bin/agate.js', import.meta.url);
if (existsSync(built)) {
  await import(built.href);
} else {
  // An install from git in which npm ran no script has only the source. It works the same, and starts more slowly.
  const { register } = await import('tsx/esm/api');
  register({ tsconfig: false });
  await import('../apps/cli/main.ts');
}
