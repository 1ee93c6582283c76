import { symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { site } from '../site.js';

const skill = (name, description = 'Makes jam.') =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\nBoil it.\n`;
const catalogOf = ({ tool }) => tool('read_skill').description.split('\n').slice(1);

test('only names and descriptions are in the prompt, and the rest loads on use', async () => {
  const made = await site({ files: { 'skills/jam/SKILL.md': skill('jam'), 'skills/jam/references/a.md': 'Sugar.' } });
  expect(catalogOf(made)).toEqual(['- jam: Makes jam.']);
  expect((await made.call('read_skill', { name: 'jam' })).text).toBe('Boil it.\n\n[Its files: references/a.md]');
  expect((await made.call('read_skill', { name: 'jam', file: 'references/a.md' })).text).toBe('Sugar.');
  expect((await made.call('read_skill', { name: 'tea' })).failure).toContain('one of: jam');
});

test('an agent without skills has no such tool', async () => {
  expect((await site()).tool('read_skill')).toBeUndefined();
  const files = { 'skills/jam/SKILL.md': skill('jam') };
  expect((await site({ files, agent: { skills: [] } })).tool('read_skill')).toBeUndefined();
  await expect(site({ agent: { skills: ['nowhere'] } })).rejects.toThrow(/skills\[0\].*no folder/s);
});

test("a skill's files end at its folder", async () => {
  const { call, dir } = await site({ files: { 'skills/jam/SKILL.md': skill('jam'), private: 'secret' } });
  await symlink(join(dir, 'private'), join(dir, 'skills/jam/link'));
  for (const file of ['../../private', 'link', join(dir, 'private')]) {
    expect((await call('read_skill', { name: 'jam', file })).failure).toContain('leads out');
  }
});

test.each([
  ['a BOM and CRLF', `\ufeff${skill('jam').replaceAll('\n', '\r\n')}`, 'Makes jam.'],
  ['blank lines and trailing spaces', `\n${skill('jam').replaceAll('\n', ' \n\n')}`, 'Makes jam.'],
  ['capitals', skill('Jam').replace('name', 'Name'), 'Makes jam.'],
  ['an unquoted colon and hash', skill('jam', 'Use when: asked in #food'), 'Use when: asked in #food'],
  ['a folded description', skill('jam', '>\n  Makes\n  jam.'), 'Makes jam.'],
  ['a wrapped description', skill('jam', 'Makes\n  jam.'), 'Makes jam.'],
  ['other fields', skill('jam', '"Makes jam."\nallowed-tools: Bash\nmetadata:\n  version: 1.0'), 'Makes jam.'],
  ['another field that is not YAML', skill('"jam"', '>\n  Makes\n\n  jam.\nargument-hint: [a] [b]'), 'Makes jam.'],
  ['a backtick first', skill('jam', '`jam` makes\n  jam: see #food'), '`jam` makes jam: see #food'],
  ['a quoted phrase first', skill('jam', '"Make jam" starts it.\nlicense: MIT'), '"Make jam" starts it.'],
])('a skill with %s loads', async (_, text, description) => {
  const made = await site({ files: { 'skills/jam/skill.md': text } });
  expect(catalogOf(made)).toEqual([`- jam: ${description}`]);
  expect((await made.call('read_skill', { name: 'jam' })).text).toBe('Boil it.');
});

test.each([
  ['Boil it.', 'between two lines of ---'],
  ['---\nname: tea\n---\n', '"description: …"'],
  ['---\ntea\n---\n', 'needs the lines'],
  [skill('"?!"'), 'letters, digits and hyphens'],
  [skill('tea', 'x'.repeat(64_000)), 'over 64,000'],
  [skill('jam'), 'the same name'],
  [Buffer.from(`\ufeff${skill('tea')}`, 'utf16le'), 'not UTF-8'],
])('broken skill %# is skipped, with its file and cause logged', async (text, cause) => {
  const made = await site({ files: { 'skills/jam/SKILL.md': skill('jam'), 'skills/tea/SKILL.md': text } });
  expect(catalogOf(made)).toEqual(['- jam: Makes jam.']);
  expect(made.logged).toMatchObject([
    { file: join(made.dir, 'skills/tea/SKILL.md'), msg: expect.stringContaining(cause) },
  ]);
});

test.each([
  ['1,024 characters', 'x'.repeat(1024), 'x'.repeat(1024)],
  ['1,068 characters', `${'Makes jam. '.repeat(97)}x`, `${'Makes jam. '.repeat(93).trim()}…`],
  ['20,000 characters and no space', '𠮷'.repeat(10_000), `${'𠮷'.repeat(511)}…`],
])('a description of %s is offered, in at most 1,024', async (_, description, offered) => {
  const made = await site({ files: { 'skills/jam/SKILL.md': skill('jam', description) } });
  expect(catalogOf(made)).toEqual([`- jam: ${offered}`]);
});

test.each([
  ['Jam & Tea', 'jam-tea'],
  ['kitchen:jam.v2', 'kitchen-jam-v2'],
  ['j'.repeat(70), 'j'.repeat(64)],
])('a skill named %j is offered as %j', async (written, name) => {
  const made = await site({ files: { 'skills/jam/SKILL.md': skill(written) } });
  expect(catalogOf(made)).toEqual([`- ${name}: Makes jam.`]);
  expect((await made.call('read_skill', { name })).text).toBe('Boil it.');
});

test('the example skills load', async () => {
  const made = await site({ agent: { skills: resolve('examples/skills') } });
  expect(catalogOf(made).map((line) => line.split(':')[0])).toEqual(['- csv-summary', '- incident-review']);
  expect(made.logged).toEqual([]);
});
