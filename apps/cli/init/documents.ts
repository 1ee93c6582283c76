import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { OperatorError } from '../../../libs/core/errors.js';
import { type Finding, failed, isFailure, ok, warning } from '../../../libs/core/finding.js';
import { listFolder } from '../../../libs/knowledge/sources/folder.js';
import { UnreadableSource } from '../../../libs/knowledge/sources/listing.js';
import { counted } from '../views/knowledge.js';
import type { Wizard } from './context.js';

const SUBJECT = 'Documents';
const QUESTION = 'Which folder of documents should it answer from? Press Enter for none.';

const isWithin = (folder: string, path: string): boolean => `${path}${sep}`.startsWith(join(folder, sep));

/**
 * No shell reads what is typed at a prompt, yet people write it as for one, and a terminal quotes or escapes a folder
 * that is dropped on it. A name may really hold such characters, so the first reading that exists wins.
 */
function pathAsMeant(typed: string, { cwd, env }: Wizard): string {
  const unquoted = typed.replace(/^(~\/)?["'“‘](.*)["'”’](\/?)$/, '$1$2$3');
  const expanded = (path: string): string => path.replace(/^(~|\$HOME)(?=\/|$)/, () => env.HOME ?? homedir());
  const unescaped = unquoted.replaceAll("'\\''", "'").replace(/\\(\W)/g, '$1');
  const readings = [typed, unquoted, unescaped].map(expanded);
  return readings.find((path) => existsSync(resolve(cwd, path))) ?? expanded(unescaped);
}

/** Lists the folder as a sync would. A warning means that it can be used, but may not be what was meant. */
async function checkFolder(folder: string, configFile: string, { cwd, env, variables }: Wizard): Promise<Finding> {
  const dataDir = resolve(cwd, variables.get('AGATE_DATA_DIR') ?? '.agate');
  // No file is read, so the limit on a file's size plays no part.
  const settings = { file: configFile, state: { dataDir }, limits: { fileMegabytes: 0 } };
  const { entries } = await listFolder(folder, settings, new AbortController().signal);
  const holds = `${folder} holds ${counted(entries.length, 'file')}`;
  const root = await realpath(folder);
  const own = await Promise.all([cwd, env.HOME ?? homedir()].map((path) => realpath(path).catch(() => path)));
  if (own.some((path) => isWithin(root, path)))
    return warning(SUBJECT, `${holds}. Your home folder or the bot's own is in it, and the bot could quote any file.`);
  if (entries.length === 0)
    return warning(SUBJECT, `${folder} holds no documents. The bot will find those that you put there later.`);
  return ok(SUBJECT, `${holds}. Whoever may talk to the bot can be shown what they say.`);
}

async function examine(
  typed: string,
  configFile: string,
  wizard: Wizard,
): Promise<{ finding: Finding; path?: string }> {
  if (/^["']?https?:\/\//i.test(typed))
    return { finding: failed(SUBJECT, 'This is a site. Add its sitemap to agate.yaml later: see docs/knowledge.md.') };
  const meant = pathAsMeant(typed, wizard);
  const folder = resolve(wizard.cwd, meant);
  try {
    const finding = await checkFolder(folder, configFile, wizard);
    // A relative path goes on working when the bot's folder is moved, or checked out on a server.
    const base = dirname(configFile);
    const fromConfig = relative(base, folder);
    const path = isWithin(base, folder) ? `./${fromConfig}` : isAbsolute(meant) ? folder : fromConfig;
    return { finding, path };
  } catch (error) {
    if (error instanceof UnreadableSource) return { finding: failed(SUBJECT, error.message) };
    throw error;
  }
}

/** Checks `--knowledge`, and gives its path as agate.yaml is to have it. */
export async function documentsByFlag(configFile: string, wizard: Wizard): Promise<string | undefined> {
  const typed = wizard.flags.knowledge?.trim();
  if (!typed) return undefined;
  const { finding, path } = await examine(typed, configFile, wizard);
  if (isFailure(finding)) throw new OperatorError(`--knowledge: ${finding.message}`);
  wizard.dialogue.report(finding);
  return path;
}

/** Asks until it has a folder that can be used, or none. Whoever passes `--user` may be a script, and is not asked. */
export async function askForDocuments(configFile: string, wizard: Wizard): Promise<string | undefined> {
  const { flags, dialogue } = wizard;
  if (flags.user || flags.knowledge !== undefined) return undefined;
  for (;;) {
    const typed = (await dialogue.optional(QUESTION)).trim();
    if (/^(""|'')?$/.test(typed)) return undefined;
    const { finding, path } = await examine(typed, configFile, wizard);
    dialogue.report(finding);
    if (finding.status === 'ok') return path;
    if (finding.status === 'warning' && (await dialogue.confirm('Use it all the same?', false))) return path;
  }
}
