import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { findPostgres } from '../../libs/programs/find.js';
import { ensureInstalled } from '../../libs/programs/install.js';
import { postgresPackage } from '../../libs/programs/packages.js';
import { emptyMachine } from './machine.js';

function startBot({ major, offered = major ?? 17, agrees = true, ...overrides } = {}) {
  const machine = emptyMachine();
  const files = machine.postgres('package', offered);
  const unpack = (prefix) => `mkdir -p "${prefix}" && cp -R '${files}' "${prefix}/bin"`;
  const installer = {
    places: machine.places,
    isRoot: true,
    atTerminal: false,
    confirm: vi.fn(async () => agrees),
    say: vi.fn(),
    ...overrides,
  };
  const find = () => findPostgres({ major }, machine.places);
  return {
    ...machine,
    installer,
    find,
    install: () => ensureInstalled(postgresPackage(major), find, installer),
    micromamba: (status = 0) => machine.manager('micromamba', `${unpack('$5')}; exit ${status}`),
    apt: () =>
      machine.manager(
        'apt-get',
        `[ $2 = install ] || exit 100; ${unpack(`${machine.root}/usr/lib/postgresql/${offered}`)}`,
      ),
    brew: () => machine.manager('brew', unpack(`${machine.root}/opt/homebrew/opt/$2`)),
  };
}

test('micromamba installs privately from conda-forge alone, without a question, and only once', async () => {
  const { micromamba, apt, install, calls, installer, find, root } = startBot();
  micromamba();
  apt();
  await install();
  await install();
  expect(calls()).toEqual([expect.stringMatching(/--override-channels --channel conda-forge postgresql>=15$/)]);
  expect((await find()).folder).toContain(join(root, 'store'));
  expect(installer.confirm).not.toHaveBeenCalled();
  expect(installer.say).toHaveBeenCalledOnce();
});

test('existing data gets the major version that made it', async () => {
  const { micromamba, install, calls, postgres } = startBot({ major: 16 });
  postgres('path', 18);
  micromamba();
  await install();
  expect(calls()).toEqual([expect.stringMatching(/ postgresql=16$/)]);
});

test('an account with no home installs into the next store', async () => {
  const { micromamba, install, places, program, find } = startBot();
  places.stores.unshift(join(program('not-a-folder'), 'programs'));
  micromamba();
  await install();
  expect((await find()).folder).toContain(places.stores[1]);
});

test('a failed micromamba leaves nothing behind, and apt takes over although its update fails', async () => {
  const { micromamba, apt, install, calls, places } = startBot();
  micromamba(1);
  apt();
  await install();
  await install();
  expect(readdirSync(places.stores[0])).toEqual([]);
  expect(calls().slice(1)).toEqual([
    'apt-get -qq update',
    'apt-get -qq install --yes --no-install-recommends postgresql',
  ]);
});

test('away from a terminal, sudo does not wait for a password', async () => {
  const { manager, apt, install, calls } = startBot({ isRoot: false });
  manager('sudo', 'shift; exec "$@"');
  apt();
  await install();
  expect(calls()[0]).toMatch(/^sudo --non-interactive /);
});

test('Homebrew is used where apt cannot be', async () => {
  const { apt, brew, install, calls } = startBot({ isRoot: false });
  apt();
  brew();
  await install();
  expect(calls()).toEqual(['brew install postgresql@18']);
});

test('a no leaves the system alone and gives the command', async () => {
  const { apt, brew, install, calls, installer } = startBot({ agrees: false });
  apt();
  brew();
  await expect(install()).rejects.toThrow('sudo apt-get install postgresql');
  expect(installer.confirm).toHaveBeenCalledOnce();
  expect(calls()).toEqual([]);
});

test('with no package manager, the error gives the commands', async () => {
  await expect(startBot().install()).rejects.toThrow(/not installed.*apt-get install postgresql.*brew install/s);
});

test('a package that is too old does not count as a success', async () => {
  const { apt, install } = startBot({ offered: 14 });
  apt();
  await expect(install()).rejects.toThrow(/too old/);
});
