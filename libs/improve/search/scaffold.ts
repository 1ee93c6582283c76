import { existsSync } from 'node:fs';
import { cp, mkdtemp, readdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { tidyInstructions } from '../../config/agents-schema.js';
import type { AgentConfig } from '../../config/config.js';
import { OperatorError } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { isSkillFile, loadSkills } from '../../tools/skills/load.js';

export interface ScaffoldFile {
  /** From the scaffold's root, with `/` between its parts. */
  path: string;
  /** As it is on disk, with any BOM and CRLF. Missing for an instructions file that does not exist yet. */
  text?: string;
  /** Set for a SKILL.md, to its folder. */
  skill?: string;
}

/** The only files that a change may touch: an agent's instructions, and the SKILL.md of each of its skills. */
export interface Scaffold {
  /** Where the patch applies: the top of the git repository, or else the config's folder. */
  root: string;
  files: ScaffoldFile[];
  /** The folders of all the agent's skills, those outside the root included. */
  skills: string[];
}

/** The text as Agate reads it, with no BOM and with LF line ends. */
export const plainText = ({ text = '' }: ScaffoldFile): string => text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');

/** Git takes a patch's paths from here, and passes over in silence those that begin anywhere else. */
function repositoryAround(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
}

/** `instructions` is the file that the agent has, or else the one that a patch would create. */
export async function readScaffold(
  agent: AgentConfig,
  { folder, instructions }: { folder: string; instructions: { file: string } | { newName: string } },
  log: Log,
): Promise<Scaffold> {
  const home = await realpath(folder);
  const root = repositoryAround(home) ?? home;
  const pathOf = (file: string): string => relative(root, file).split(sep).join('/');
  // A patch cannot reach through a link, so it names the file behind it.
  const read = async (file: string): Promise<ScaffoldFile> => ({
    path: pathOf(await realpath(file)),
    text: await readFile(file, 'utf8'),
  });

  const files = [
    'file' in instructions ? await read(instructions.file) : { path: pathOf(join(home, instructions.newName)) },
  ];
  const skills = (await loadSkills(agent.skills, log)).map((skill) => skill.folder);
  for (const skill of skills) {
    const name = (await readdir(skill)).sort().find(isSkillFile);
    if (name) files.push({ ...(await read(join(skill, name))), skill });
  }
  const inside = files.filter(({ path }) => !path.startsWith('../') && !isAbsolute(path));
  if (inside.length === 0)
    throw new OperatorError(`The agent's instructions and skills are all outside ${root}, so no patch can reach them.`);
  return { root, files: inside, skills };
}

/** The files of `after` that differ from those of `before`, each with what it was. */
export const changedFiles = (before: Scaffold, after: Scaffold): { was: ScaffoldFile; is: ScaffoldFile }[] =>
  before.files.flatMap((was, at) => {
    const is = after.files[at];
    return is && is.text !== was.text ? [{ was, is }] : [];
  });

/** The agent as it would be after the patch. A skill that has changed is copied into `scratch`. */
export async function agentWith(
  agent: AgentConfig,
  original: Scaffold,
  changed: Scaffold,
  scratch: string,
): Promise<AgentConfig> {
  let { instructions } = agent;
  const copies = new Map<string, string>();
  for (const { is } of changedFiles(original, changed)) {
    if (is.skill === undefined) {
      instructions = tidyInstructions(plainText(is));
      continue;
    }
    const copy = await mkdtemp(join(scratch, 'skill-'));
    // The old SKILL.md may be a link, and a write to its copy would then land in the working tree.
    const filter = (path: string): boolean => dirname(path) !== is.skill || !isSkillFile(basename(path));
    await cp(is.skill, copy, { recursive: true, verbatimSymlinks: true, filter });
    await writeFile(join(copy, 'SKILL.md'), plainText(is), { flag: 'wx' });
    copies.set(is.skill, copy);
  }
  return { ...agent, instructions, skills: original.skills.map((skill) => copies.get(skill) ?? skill) };
}
