import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A machine with no programs but the scripts that a test puts on it. */
export function emptyMachine() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'agate-machine-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const calls = join(root, 'calls');
  writeFileSync(calls, '');

  function program(path, script = '') {
    const file = join(root, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return file;
  }

  return {
    root,
    places: { stores: [join(root, 'store')], path: [join(root, 'path')], root },
    program,
    postgres(folder, major) {
      program(`${folder}/initdb`);
      return dirname(program(`${folder}/postgres`, `echo "postgres (PostgreSQL) ${major}.2"`));
    },
    /** A program on PATH whose calls are recorded. */
    manager: (name, script = '') => program(`path/${name}`, `echo "${name} $*" >> '${calls}'\n${script}`),
    calls: () => readFileSync(calls, 'utf8').split('\n').filter(Boolean),
  };
}
