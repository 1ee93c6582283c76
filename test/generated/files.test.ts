// The committed files that are made from code. To write them again: npx vitest run test/generated -u
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { tsImport } from 'tsx/esm/api';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { slackManifest } from '../../libs/channels/slack/manifest.js';
import { commandsPage } from './commands-page.js';
import { configKeys } from './config-keys.js';
import { configSchema } from './config-schema.js';
import { withKeyTables } from './configuration-page.js';

const STALE = 'Out of date. Run `npx vitest run test/generated -u`';

test('docs/commands.md lists every command and option', async () => {
  // Vitest's own loader cannot follow the program's import of a computed name.
  const { createProgram } = await tsImport('../../apps/cli/program.ts', import.meta.url);
  await expect(commandsPage(await createProgram()), STALE).toMatchFileSnapshot('../../docs/commands.md');
});

test('docs/slack-manifest.yaml is the manifest that the wizard prints', async () => {
  const heading =
    '# Paste this into "Create New App", "From a manifest". docs/slack.md has the steps and the use of each scope.\n';
  await expect(heading + slackManifest(), STALE).toMatchFileSnapshot('../../docs/slack-manifest.yaml');
});

describe('the keys of agate.yaml', () => {
  const page = withKeyTables(readFileSync('docs/configuration.md', 'utf8'));

  test('each has a description in its schema', () => {
    const undescribed = configKeys.filter(({ description }) => !description).map(({ path }) => path);
    expect(undescribed, 'Add .describe() to these keys in libs/config').toEqual([]);
  });

  test('each has one row in docs/configuration.md', () => {
    const misplaced = configKeys.map(({ path }) => path).filter((path) => page.split(`\n| \`${path}\` |`).length !== 2);
    expect(misplaced, 'Name the section of these keys in one "Generated" comment of the page').toEqual([]);
  });

  test('their tables follow the zod schema', async () => {
    await expect(page, STALE).toMatchFileSnapshot('../../docs/configuration.md');
  });
});

describe('agate.schema.json', () => {
  const input = JSON.stringify(configSchema());
  const accepts = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(input));

  test('follows the zod schema', async () => {
    const formatted = execFileSync('node_modules/.bin/biome', ['format', '--stdin-file-path=agate.schema.json'], {
      input,
    });
    await expect(String(formatted), STALE).toMatchFileSnapshot('../../agate.schema.json');
  });

  test('accepts every example in the manual', () => {
    const pages = readdirSync('docs')
      .map((name) => `docs/${name}`)
      .filter((path) => path.endsWith('.md'));
    const examples = pages
      .flatMap((page) => [...readFileSync(page, 'utf8').matchAll(/^( *)```yaml\n([\s\S]*?)^\1```/gm)])
      .map(([, , yaml]) => yaml)
      .concat(readFileSync('examples/agate.yaml', 'utf8'));
    expect(examples.length).toBeGreaterThan(10);
    expect(examples.filter((yaml) => !accepts(parse(yaml)))).toEqual([]);
  });

  test.for([
    'modles: {}',
    'verify: { engine: gpt }',
    'verify: { maxRepairs: 11 }',
    'lanes: { global: 1.5 }',
    'agents: { default: { reflection: maybe } }',
    'bindings: [{ users: "*" }]',
  ])('refuses %s', (yaml) => {
    expect(accepts(parse(yaml))).toBe(false);
  });
});
