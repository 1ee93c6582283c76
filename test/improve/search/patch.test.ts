import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../../libs/core/log.js';
import { GIT_ENV } from '../../../libs/crucible/git.js';
import { edited, patchOf } from '../../../libs/improve/search/change.js';
import { agentWith, plainText, readScaffold } from '../../../libs/improve/search/scaffold.js';
import { loadSkills } from '../../../libs/tools/skills/load.js';

function folderWith(files) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'agate-patch-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}
const git = (cwd, args, input) =>
  execFileSync('git', args, { cwd, input, env: { PATH: process.env.PATH, ...GIT_ENV }, stdio: 'pipe' });
const withEdit = (scaffold, edit) => ({ ...scaffold, files: scaffold.files.map((file) => edited(file, edit) ?? file) });

const line = fc.constantFrom('Be brief.', '', '-- a/x', '++ b', '@@ -1 +1 @@', '\\ No', 'é 猫 🙂', '\t end ', "$& $'");
const someFile = fc
  .tuple(fc.constantFrom('', '\ufeff'), fc.array(fc.tuple(line, fc.constantFrom('\n', '\r\n', '\r\n'))), line)
  .map(([bom, lines, last]) => bom + lines.flat().join('') + last);
const someEdit = fc
  .tuple(fc.option(someFile, { nil: undefined }), fc.nat(60), fc.nat(30), fc.array(line, { maxLength: 3 }))
  .map(([text, at, length, insert]) => ({
    text,
    remove: [...plainText({ text })].slice(at, at + length).join(''),
    insert: insert.join('\n'),
  }));

test('git applies the patch to the byte, whatever the line ends, the BOM and the name', () => {
  const edits = fc.sample(someEdit, { seed: 21, numRuns: 300 });
  const files = edits.map(({ text }, at) => ({ path: `${['a', 'my skill', 'rôle "x"'][at % 3]}/${at}.md`, text }));
  const after = files.map((file, at) => edited(file, edits[at]) ?? file);
  const folder = folderWith(
    Object.fromEntries(files.flatMap(({ path, text }) => (text === undefined ? [] : [[path, text]]))),
  );
  git(folder, ['apply'], patchOf({ files }, { files: after }));
  expect(after.filter((file, at) => file.text !== files[at].text).length).toBeGreaterThan(150);
  for (const { path, text } of after)
    if (text !== undefined) expect(readFileSync(join(folder, path), 'utf8')).toBe(text);
});

test('an edit does to the file what it does to the text that the proposer saw', () => {
  const property = fc.property(someEdit, ({ text, remove, insert }) => {
    const file = remove !== '' && edited({ text }, { remove, insert });
    fc.pre(!!file);
    expect(plainText(file)).toBe(plainText({ text }).replace(remove, () => insert));
  });
  fc.assert(property, { seed: 21 });
});

test("new lines get the file's own line end", () => {
  const { text } = edited({ text: '\ufeffOne.\r\nTwo.' }, { remove: '', insert: 'Three.\nFour.' });
  expect(text).toBe('\ufeffOne.\r\nTwo.\r\n\r\nThree.\r\nFour.\r\n');
});

test.for(['false', 'true'])('in a folder of a repository, through a link, with autocrlf %s', async (autocrlf) => {
  const root = folderWith({ 'bot/real.md': 'One.\r\nTwo.\r\n' });
  const folder = join(root, 'bot');
  symlinkSync('real.md', join(folder, 'AGENT.md'));
  git(root, ['init']);
  git(root, ['config', 'core.autocrlf', autocrlf]);
  git(root, ['add', '.']);
  const scaffold = await readScaffold(
    { skills: [] },
    { folder, instructions: { file: join(folder, 'AGENT.md') } },
    silentLog,
  );
  git(scaffold.root, ['apply'], patchOf(scaffold, withEdit(scaffold, { remove: 'Two', insert: 'Three' })));
  expect(readFileSync(join(folder, 'AGENT.md'), 'utf8')).toBe('One.\r\nThree.\r\n');
});

test('a changed skill is played from a copy, and one outside the root stays but cannot be changed', async () => {
  const skill = (name) => `---\nname: ${name}\ndescription: Helps.\n---\nGuess.\n`;
  const folder = folderWith({ 'shared.md': skill('own'), 'skills/own/notes.md': 'Notes' });
  symlinkSync(join(folder, 'shared.md'), join(folder, 'skills/own/SKILL.md'));
  const agent = { instructions: '', skills: [join(folder, 'skills'), folderWith({ 'SKILL.md': skill('far') })] };
  const scaffold = await readScaffold(agent, { folder, instructions: { newName: 'AGENT.md' } }, silentLog);
  expect(scaffold.files.map(({ path }) => path)).toEqual(['AGENT.md', 'shared.md']);

  const changed = await agentWith(
    agent,
    scaffold,
    withEdit(scaffold, { remove: 'Guess', insert: 'Check' }),
    folderWith({}),
  );
  const skills = await loadSkills(changed.skills, silentLog);
  expect(skills.map(({ body }) => body)).toEqual(['Check.', 'Guess.']);
  expect(readFileSync(join(skills[0].folder, 'notes.md'), 'utf8')).toBe('Notes');
  expect(readFileSync(join(folder, 'shared.md'), 'utf8')).toBe(skill('own'));
});
