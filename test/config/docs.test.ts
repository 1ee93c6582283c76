import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { catalog } from '../../apps/cli/catalog.js';
import { readSettings } from '../../libs/config/environment-schema.js';
import { readMessengerVariables } from '../../libs/config/messengers-schema.js';
import { variablesOf } from '../../libs/config/variables.js';
import { folder } from './folder.js';

const read = (path) => readFileSync(path, 'utf8');

const PAGES = ['README.md', ...readdirSync('docs').map((name) => join('docs', name))].filter(
  (path) => path.endsWith('.md') && existsSync(path),
);

/** A block fenced as `yaml` is an agate.yaml. One that is marked `yml` is some other file, such as docker-compose.yml. */
const examplesIn = (page) => {
  const text = read(page);
  return [...text.matchAll(/^( *)```yaml\n([\s\S]*?)^\1```/gm)].map(({ 2: yaml, index }) => [
    `${page}:${text.slice(0, index).split('\n').length}`,
    yaml,
  ]);
};

/** Empty stand-ins for the files and folders that an example names. */
function filesNamedBy(yaml) {
  const { hooks, agents = {} } = parse(yaml);
  const foldersOf = (agent) => [agent?.skills ?? [], agent?.shell?.folders ?? []].flat();
  const ofAgent = (agent) => [agent?.instructions, ...foldersOf(agent).map((path) => `${path}/SKILL.md`)];
  const paths = [hooks, ...Object.values(agents).map(ofAgent)].flat().filter(Boolean);
  return Object.fromEntries(paths.map((path) => [path, '']));
}

test.each([['examples/agate.yaml', read('examples/agate.yaml')], ...PAGES.flatMap(examplesIn)])(
  'the example at %s loads',
  async (_, yaml) => {
    await expect(folder().load({ ...filesNamedBy(yaml), 'agate.yaml': yaml })).resolves.toBeDefined();
  },
);

test('.env.example loads as it is and with every setting in it switched on', async () => {
  const { load } = folder();
  const example = read('.env.example');
  expect((await load({ '.env': example })).secrets).toEqual([]);
  const { state } = await load({ 'agate.yaml': '', '.env': example.replace(/^# (?=\w+=)/gm, '') });
  expect(state.redisUrl).toBe('redis://127.0.0.1:6379');
});

describe('docs/configuration.md', () => {
  const reference = read('docs/configuration.md');
  const firstCells = reference.match(/^\| `.*? \|/gm).join('');
  const described = [...firstCells.matchAll(/`(.+?)`/g)].map(([, name]) => name);

  test('has a row for each variable', () => {
    const none = variablesOf({}, '.env', '');
    const read = { ...readSettings(none), ...readMessengerVariables(catalog.messengers, none) };
    expect(described).toEqual(expect.arrayContaining([...Object.keys(read), 'AGATE_CONFIG']));
  });

  test('names each built-in tool', () => {
    expect(catalog.tools.filter(({ name }) => !reference.includes(`\`${name}\``))).toEqual([]);
  });
});
