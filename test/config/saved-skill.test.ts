import { expect, test } from 'vitest';
import { parseSkillFile } from '../../libs/tools/skills/skill-file.js';

test('spaces that an editor leaves at the ends of lines do not change a skill', () => {
  const text = '---\nname: notes\ndescription: Takes notes\n---\n# Notes\n\n  - Be brief.\n';
  const skill = { name: 'notes', description: 'Takes notes', body: '# Notes\n\n  - Be brief.' };
  expect(parseSkillFile(text.replaceAll('\n', ' \t\n'))).toEqual(skill);
});
