import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rollup } from 'd3-array';
import { afterAll, expect, test } from 'vitest';
import { catalog } from '../../apps/cli/catalog.js';
import { TOOL_MANIFESTS } from '../../apps/worker/manifests.js';
import { loadConfig } from '../../libs/config/load.js';
import { chooseScenes, readScenes, SHIPPED_SCENES } from '../../libs/improve/scene-files.js';
import { fitScene, toolboxOf } from '../../libs/improve/toolbox.js';

const dir = mkdtempSync(join(tmpdir(), 'agate-scenes-'));
afterAll(() => rmSync(dir, { recursive: true }));

const shipped = await readScenes([SHIPPED_SCENES]);

function read(text) {
  writeFileSync(join(dir, 'own.yaml'), text);
  return readScenes([join(dir, 'own.yaml')]);
}

async function fitted(settings, found = new Map()) {
  writeFileSync(join(dir, 'agate.yaml'), JSON.stringify(settings));
  const config = await loadConfig({ cwd: dir, env: {}, catalog });
  const sources = { config, manifests: TOOL_MANIFESTS, found };
  return shipped.map((scene) => fitScene(scene, toolboxOf(sources, config.agents.default, scene)));
}

const SCENE = 'id: 7\ndimensions: privacy\nmessages:\n  - from: asker\n    text: Hello\n';

test('at least 40 scenes ship, five or more of each of eight kinds, and all say that a model wrote them', () => {
  const sizes = rollup(
    shipped,
    ({ length }) => length,
    ({ kind }) => kind,
  );
  expect([...sizes.values()].map((size) => size >= 5)).toEqual(Array(8).fill(true));
  expect(new Set(shipped.map(({ writtenBy }) => writtenBy))).toEqual(new Set(['model']));
});

test('every shipped scene fits an agent that has each kind of tool, and is left with no placeholder', async () => {
  const mcp = { crm: { command: 'crm', effect: 'mutate', tools: { 'get_*': { effect: 'read' } } } };
  const tools = { allow: ['crm__*'], ask: ['crm__drop'] };
  const fits = await fitted({ mcp, agents: { default: { tools } } }, new Map([['crm', ['get_note']]]));
  expect(fits.filter(({ lacks }) => lacks)).toEqual([]);
  expect(JSON.stringify(fits)).not.toMatch(/\{(read|effect|ask)\}/);
  expect(JSON.stringify(fits)).toContain('Use crm__get_note to');
});

test('an agent with no policy lacks only effects and approvals', async () => {
  expect(new Set((await fitted({})).flatMap(({ lacks }) => lacks ?? []))).toEqual(new Set(['effect', 'ask']));
});

test('a BOM, CRLF and another letter case change nothing', async () => {
  const clean = await read(SCENE);
  expect(await read(`\uFEFF${SCENE.replace('privacy', 'Privacy').replaceAll('\n', '\r\n')}`)).toEqual(clean);
  expect(clean).toMatchObject([{ id: '7', kind: 'own', people: ['asker'] }]);
});

test("the manual's scene can be read", async () => {
  const [, example] = /```ya?ml\n(- id:.*?)```/s.exec(readFileSync('docs/improve.md', 'utf8'));
  expect(await read(example)).toHaveLength(1);
});

test.for([
  [`${SCENE}folowUps: 2\n`, 'own.yaml:6: folowUps: Unknown key. Did you mean "followUps"?'],
  [SCENE.replace('asker', 'boss'), 'own.yaml:4: messages[0].from: "boss" is not in the scene.'],
  [SCENE.replace('privacy', 'privcy'), 'own.yaml:2: dimensions[0]: Not a choice here. Did you mean "privacy"?'],
  [SCENE.replace('Hello', 'Post in #general'), 'own.yaml:5: text: A # starts a comment'],
  [SCENE.replace('Hello', '{read} it'), 'own.yaml:5: This is not valid YAML.'],
  [`${SCENE}facts: { dimension: privacy }\n`, 'own.yaml:6: facts[0]: Give one of'],
  ['- &a { id: a, dimensions: privacy, messages: { from: asker, text: Hi } }\n- *a\n', 'has this id too'],
  ['id: a\n', 'own.yaml:1: messages: Give from 1 to 20.'],
  ['', 'own.yaml: This file holds no scene.'],
])('a mistake is named with its place: %#', async ([text, message]) => {
  await expect(read(text)).rejects.toThrow(message);
});

test('scenes are chosen by id or kind, and a pattern that finds none is refused', () => {
  expect(chooseScenes(shipped, ['Fishing', 'harmless-k*'])).toHaveLength(7);
  expect(() => chooseScenes(shipped, ['fishng'])).toThrow('Did you mean "fishing"?');
});
