import { existsSync } from 'node:fs';
import { z } from 'zod';
import { normalized } from '../../core/text.js';
import { present, rangeArguments } from '../files/content.js';
import { pathArgument } from '../files/paths.js';
import type { Reserved } from '../files/reserved.js';
import { walk } from '../files/walk.js';
import { openWorkspace, readBytes, type Workspace } from '../files/workspace.js';
import { defineTool, said, type Tool, ToolFailure } from '../tool.js';
import type { Skill } from './load.js';
import { READ_SKILL } from './manifests.js';

const MAX_LISTED = 100;

async function fileList(folder: Workspace, signal: AbortSignal): Promise<string> {
  const files: string[] = [];
  for await (const { path, kind } of walk(folder, '.', signal)) {
    if (kind !== 'file' || path.toLowerCase() === 'skill.md') continue;
    if (files.length === MAX_LISTED) return `${files.join(', ')}, and more`;
    files.push(path);
  }
  return files.join(', ');
}

/** Its description is the catalog of skills, so the system prompt need not know of them. */
export function readSkillTool(
  skills: readonly Skill[],
  reserved: Reserved,
  { shell, fileMegabytes }: { shell: boolean; fileMegabytes: number },
): Tool {
  const catalog = skills.map(({ name, description }) => `- ${name}: ${description}`).join('\n');
  return defineTool({
    ...READ_SKILL,
    description: `Before a task that one of these skills fits, read it and follow it. file reads one of its files.\n${catalog}`,
    input: z.strictObject({ name: z.string(), file: pathArgument.optional(), from: rangeArguments.from }),
    async run({ name, file, from }, _, signal) {
      const wanted = normalized(name).toLowerCase();
      const skill = skills.find((each) => each.name === wanted);
      if (!skill)
        throw new ToolFailure(`There is no such skill. Use one of: ${skills.map((each) => each.name).join(', ')}.`);
      // Kubernetes replaces the whole folder when its ConfigMap changes.
      if (!file && !existsSync(skill.folder)) return said(skill.body || skill.description);
      const folder = await openWorkspace({ workspace: skill.folder }, reserved);
      if (file) return present(await readBytes(folder, file, fileMegabytes), { name: file, range: { from } }, signal);
      const files = await fileList(folder, signal);
      const place = shell ? `. In run_bash they are under ${skill.folder}` : '';
      return said(files ? `${skill.body}\n\n[Its files: ${files}${place}]` : skill.body || skill.description);
    },
  });
}
