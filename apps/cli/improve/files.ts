import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { tidyInstructions } from '../../../libs/config/agents-schema.js';
import { makeDataFolder } from '../../../libs/config/folders.js';
import { messageOf, OperatorError } from '../../../libs/core/errors.js';
import { newId } from '../../../libs/core/ids.js';
import { patchOf } from '../../../libs/improve/search/change.js';
import type { Report } from '../../../libs/improve/search/report.js';
import { changedFiles, plainText, readScaffold, type Scaffold } from '../../../libs/improve/search/scaffold.js';
import { agentIn } from '../audit/setting.js';
import type { Boot } from '../boot.js';
import { instructionsFileOf } from '../crucible/arm-config.js';
import { inert } from '../output.js';
import { reportText } from './text.js';

const [PATCH, REPORT, REPORT_JSON] = ['improve.patch', 'report.txt', 'report.json'];

const improveFolder = ({ config }: Boot): string => join(config.state.dataDir, 'improve');

export const triesFile = (boot: Boot): string => join(improveFolder(boot), 'tries.jsonl');

/** Only the default agent takes its file without being told to. */
const usualNameOf = (agent: string): string => (agent === 'default' ? 'AGENT.md' : `AGENT.${agent}.md`);

export async function scaffoldOf({ config, log }: Boot, name: string): Promise<Scaffold> {
  const agent = agentIn(config, name);
  const folder = dirname(config.file);
  const [named] = existsSync(config.file) ? await instructionsFileOf(config.file, name) : [];
  const file = named ?? join(folder, usualNameOf(name));
  const text = existsSync(file) ? await readFile(file, 'utf8') : undefined;
  if (tidyInstructions(plainText({ path: file, text })) !== agent.instructions) {
    throw new OperatorError(
      `The agent "${name}" does not read ${file}, which is the file that would be changed. Give agents.${name}.instructions a plain path in ${config.file}.`,
    );
  }
  return readScaffold(
    agent,
    { folder, instructions: text === undefined ? { newName: usualNameOf(name) } : { file } },
    log,
  );
}

/** Made before anything is spent, so that a result always has somewhere to go. */
export async function makeOutFolder(boot: Boot, out: string | undefined): Promise<string> {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  const folder =
    out === undefined ? join(improveFolder(boot), `${stamp}-${newId().slice(0, 4)}`) : resolve(boot.cwd, out);
  const taken = [PATCH, REPORT, REPORT_JSON].find((name) => existsSync(join(folder, name)));
  if (taken) throw new OperatorError(`--out: ${folder} already holds ${taken}. Name another folder.`);
  await makeDataFolder(boot.config.state.dataDir);
  await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw new OperatorError(`The folder ${folder} cannot be made: ${messageOf(error)}`);
  });
  return folder;
}

/** Writes nothing, and gives nothing, if no file has changed. */
export async function writePatch(
  boot: Boot,
  { agent, folder, before, after }: { agent: string; folder: string; before: Scaffold; after: Scaffold },
): Promise<Report['patch']> {
  const changed = changedFiles(before, after).map(({ was }) => was);
  if (changed.length === 0) return undefined;
  const file = join(folder, PATCH);
  await writeFile(file, patchOf(before, after));

  const alsoChanges: string[] = [];
  for (const other of Object.keys(boot.config.agents).filter((name) => name !== agent)) {
    const files = (await scaffoldOf(boot, other).catch(() => undefined))?.files ?? [];
    if (files.some(({ path }) => changed.some((each) => each.path === path))) alsoChanges.push(other);
  }
  const isUnnamed = agent !== 'default' && changed.some(({ text }) => text === undefined);
  return { file, root: before.root, alsoChanges, unnamed: isUnnamed ? usualNameOf(agent) : undefined };
}

export async function writeReport(folder: string, report: Report): Promise<void> {
  await writeFile(join(folder, REPORT), `${inert(reportText(report))}\n`);
  await writeFile(join(folder, REPORT_JSON), `${JSON.stringify(report, null, 2)}\n`);
}
