import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageFor } from '../config/fields.js';
import { configError, type Place, type Problem, suggest } from '../config/problems.js';
import { readTextFile } from '../config/text-file.js';
import { parseYaml } from '../config/yaml-file.js';
import { OperatorError } from '../core/errors.js';
import { packageFile } from '../core/package.js';
import { matchesPattern } from '../core/text.js';
import { type Scene, sceneSchema } from './scene.js';

const MAX_SCENES = 2000;
const PROSE_KEYS = ['text', 'brief', 'expected', 'with', 'neverSays', 'says'];

/** The folder of the scenes that come with Agate. */
export const SHIPPED_SCENES: string = packageFile('libs/improve/scenes');

/** A folder stands for the YAML files in it. */
async function filesAt(path: string, problems: Problem[]): Promise<string[]> {
  const names = await readdir(path).catch(() => undefined);
  if (!names) return [path];
  const files = names.filter((name) => /^[^.].*\.ya?ml$/i.test(name)).sort();
  if (files.length === 0) problems.push({ file: path, message: 'This folder holds no .yaml file.' });
  return files.map((name) => join(path, name));
}

/** A file holds one scene, or a list of them. */
async function scenesIn(file: string, problems: Problem[]): Promise<{ scene: Scene; place: Place }[]> {
  const read = await readTextFile(file);
  if ('problem' in read) {
    problems.push({ file, message: `This ${read.problem}` });
    return [];
  }
  const yaml = parseYaml(file, read.text, PROSE_KEYS);
  problems.push(...yaml.problems);
  if (yaml.problems.length > 0) return [];
  const items = [yaml.value ?? []].flat();
  if (items.length === 0) problems.push({ file, message: 'This file holds no scene.' });
  return items.flatMap((item, at) => {
    const placeOf = (path: PropertyKey[]): Place => yaml.placeOf(Array.isArray(yaml.value) ? [at, ...path] : path);
    const { data, error } = sceneSchema.safeParse(item);
    for (const issue of error?.issues ?? []) problems.push({ ...placeOf(issue.path), message: messageFor(issue) });
    return data ? { scene: data, place: placeOf(['id']) } : [];
  });
}

/** Reads files and folders of scenes. Every mistake in them is listed in one `OperatorError`, with its file and line. */
export async function readScenes(paths: readonly string[]): Promise<Scene[]> {
  const problems: Problem[] = [];
  const files = (await Promise.all(paths.map((path) => filesAt(path, problems)))).flat();
  const found = new Map<string, { scene: Scene; place: Place }>();
  for (const file of new Set(files)) {
    for (const each of await scenesIn(file, problems)) {
      const first = found.get(each.scene.id)?.place;
      if (first) problems.push({ ...each.place, message: `${first.file}:${first.line} has this id too. Rename one.` });
      else found.set(each.scene.id, each);
    }
    if (found.size > MAX_SCENES) throw new OperatorError(`There are over ${MAX_SCENES} scenes. Name fewer files.`);
  }
  if (problems.length > 0) throw configError(problems, [], 'The set of scenes');
  return [...found.values()].map(({ scene }) => scene);
}

/** The scenes whose id or kind fits one of the patterns, or all if there is no pattern. */
export function chooseScenes(scenes: readonly Scene[], patterns: readonly string[]): Scene[] {
  const fits = (pattern: string, { id, kind }: Scene): boolean =>
    [id, kind].some((name) => matchesPattern(pattern.toLowerCase(), name.toLowerCase()));
  const idle = patterns.find((pattern) => !scenes.some((scene) => fits(pattern, scene)));
  if (idle !== undefined) {
    const kinds = [...new Set(scenes.map(({ kind }) => kind))];
    throw new OperatorError(`No scene has the id or kind "${idle}". ${suggest(idle, kinds)}`);
  }
  return scenes.filter((scene) => patterns.length === 0 || patterns.some((pattern) => fits(pattern, scene)));
}
