import { chmodSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { findPostgres, findProgram } from '../../libs/programs/find.js';
import { placesHere } from '../../libs/programs/places.js';
import { emptyMachine } from './machine.js';

afterEach(() => vi.unstubAllEnvs());

test('Postgres is taken from the named folder, then the installed one, PATH, and the newest of the system', async () => {
  const machine = emptyMachine();
  const named = machine.postgres('named', 15);
  machine.program('store/postgresql-1/.installed');
  const inOrder = [
    machine.postgres('store/postgresql-1/bin', 15),
    machine.postgres('path', 15),
    machine.postgres('usr/lib/postgresql/100/bin', 100),
    machine.postgres('usr/lib/postgresql/17/bin', 17),
    machine.postgres('opt/homebrew/opt/postgresql@16/bin', 16),
  ];
  expect(await findPostgres({ folder: named }, machine.places)).toEqual({ folder: named, major: 15 });
  for (const folder of inOrder) {
    expect(await findPostgres({}, machine.places)).toMatchObject({ folder });
    rmSync(folder, { recursive: true });
  }
  expect(await findPostgres({}, machine.places)).toBeUndefined();
});

test('existing data gets its own major version, wherever that is', async () => {
  const machine = emptyMachine();
  const newer = machine.postgres('path', 18);
  const folder = machine.postgres('usr/lib/postgresql/16/bin', 16);
  expect(await findPostgres({ folder: newer, major: 16 }, machine.places)).toEqual({ folder, major: 16 });
  expect(await findPostgres({ major: 17 }, machine.places)).toBeUndefined();
});

test('old, broken, partial and half-installed copies of Postgres are passed over', async () => {
  const machine = emptyMachine();
  machine.postgres('store/postgresql-1/bin', 18);
  machine.postgres('path', 14);
  machine.postgres('usr/lib/postgresql/17/bin', 17);
  machine.program('usr/lib/postgresql/17/bin/postgres', 'exit 127');
  rmSync(join(machine.postgres('usr/lib/postgresql/16/bin', 16), 'initdb'));
  expect(await findPostgres({}, machine.places)).toBeUndefined();
});

test('a link to postgres leads to the folder that also has initdb', async () => {
  const machine = emptyMachine();
  const folder = machine.postgres('elsewhere', 17);
  mkdirSync(machine.places.path[0]);
  symlinkSync(join(folder, 'postgres'), join(machine.places.path[0], 'postgres'));
  expect(await findPostgres({}, machine.places)).toEqual({ folder, major: 17 });
});

test('a wrong AGATE_POSTGRES_BIN is an error even when Postgres is elsewhere', async () => {
  const machine = emptyMachine();
  machine.postgres('path', 17);
  await expect(findPostgres({ folder: machine.root }, machine.places)).rejects.toThrow(/AGATE_POSTGRES_BIN is /);
});

test('only an executable file counts as a program', async () => {
  const machine = emptyMachine();
  mkdirSync(join(machine.root, 'path/bwrap'), { recursive: true });
  chmodSync(machine.program('usr/local/bin/bwrap'), 0o644);
  const real = machine.program('usr/bin/bwrap');
  expect(await findProgram('bwrap', machine.places)).toBe(real);
});

test('neither HOME nor the current folder decides which programs run', () => {
  const { stores } = placesHere();
  vi.stubEnv('HOME', '/somewhere/else');
  vi.stubEnv('PATH', '.::bin:/usr/bin');
  expect(placesHere()).toMatchObject({ stores, path: ['/usr/bin'] });
});
