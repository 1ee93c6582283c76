import { readdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Problem } from '../../config/problems.js';
import { readTextFile } from '../../config/text-file.js';
import { codeOf } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { parseSkillFile, type SkillFile } from './skill-file.js';

/** Each description is sent with every request. */
const MAX_SKILLS = 200;

export interface Skill extends SkillFile {
  /** A real path. */
  folder: string;
}

type Skip = (file: string, problem: string, line?: number) => void;

export const isSkillFile = (name: string): boolean => name.toLowerCase() === 'skill.md';

/** The folder's own SKILL.md, or else that of each folder in it. */
async function skillFilesIn(folder: string, skip: Skip, nested = false): Promise<string[]> {
  const names = await readdir(folder).catch((error: unknown) => {
    const code = codeOf(error);
    if (!nested || code !== 'ENOTDIR') skip(folder, `It cannot be read (${code}). Check its path and permissions.`);
    return undefined;
  });
  const own = names?.sort().find(isSkillFile);
  if (own) return [join(folder, own)];
  if (names && nested)
    skip(folder, 'It holds no SKILL.md. Add one, or list this folder under skills if it holds skills.');
  if (!names || nested) return [];
  const files: string[] = [];
  for (const name of names.filter((each) => !each.startsWith('.'))) {
    files.push(...(await skillFilesIn(join(folder, name), skip, true)));
  }
  return files;
}

async function readSkill(file: string): Promise<Skill | { problem: string; line?: number }> {
  const read = await readTextFile(file);
  if ('problem' in read) return { problem: `It ${read.problem}` };
  const parsed = parseSkillFile(read.text);
  return 'problem' in parsed ? parsed : { ...parsed, folder: await realpath(dirname(file)) };
}

/** Skills in the Agent Skills format. One that is broken is logged and left out. Of two with one name, the first wins. */
export const loadSkills = (folders: readonly string[], log: Log): Promise<Skill[]> =>
  readSkills(folders, (file, problem, line) => log.warn({ file, line }, `A skill is skipped. ${problem}`));

/** Why each skill in these folders would be left out. */
export async function skillProblems(folders: readonly string[]): Promise<Problem[]> {
  const problems: Problem[] = [];
  await readSkills(folders, (file, message, line) => problems.push({ file, line, message }));
  return problems;
}

async function readSkills(folders: readonly string[], skip: Skip): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  for (const folder of folders) {
    for (const file of await skillFilesIn(folder, skip)) {
      const skill = await readSkill(file);
      if ('problem' in skill) skip(file, skill.problem, skill.line);
      else if (skills.has(skill.name)) skip(file, `${skills.get(skill.name)?.folder} has the same name. Rename one.`);
      else if (skills.size === MAX_SKILLS) skip(file, `An agent has at most ${MAX_SKILLS} skills. Remove some.`);
      else skills.set(skill.name, skill);
    }
  }
  return [...skills.values()];
}
