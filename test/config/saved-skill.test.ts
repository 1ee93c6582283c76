import { expect, test } from 'vitest';
import { parseSkillFile } from '../../libs/tools/skills/skill-file.js';

test('spaces that an editor leaves at the ends of lines do not change a skill', () => {
  const text = '---\nname: notes\ndescription: Takes notes\n---\n# Notes\n\n  - Be brief.\n';
  const skill = { name: 'notes', description: 'Takes notes', body: '# Notes\n\n  - Be brief.' };
  expect(parseSkillFile(text.replaceAll('\n', ' \t\n'))).toEqual(skill);
});

test.each([
  ['no header', '\n\n# Notes', 3],
  ['a header that is not closed', '---\nname: notes\n', 1],
  ['a missing key', '\n---\nname: notes\n---', 2],
  ['a list for a name', '\n---\nlicense: MIT\ndescription: Takes notes\nName: [a, b]\n---', 5],
  ['an empty description', '---\nname: notes\nmetadata:\n  description: x\ndescription: ""\n---', 5],
])('a skill with %s is refused with its line', (_, text, line) => {
  expect(parseSkillFile(text)).toEqual({ problem: expect.any(String), line });
});
