import { existsSync } from 'node:fs';
import { appendFile, mkdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { parseEnvFile } from '../../../libs/config/env-file.js';
import { readTextFile } from '../../../libs/config/text-file.js';
import { codeOf, messageOf, OperatorError } from '../../../libs/core/errors.js';
import { packageFile } from '../../../libs/core/package.js';
import type { Values } from './credentials.js';
import { configText, type Draft, INSTRUCTIONS } from './templates.js';

const IGNORED = ['.env', '.agate/'];

export async function textIfPresent(file: string): Promise<string> {
  const read = await readTextFile(file);
  if ('text' in read) return read.text;
  if (read.absent) return '';
  throw new OperatorError(`${file} ${read.problem}`);
}

/** The names to which a `.env` gives other values. */
export function conflictsIn(envText: string, values: Values): string[] {
  const { entries } = parseEnvFile('.env', envText);
  return Object.keys(values).filter((name) => (entries.get(name)?.value ?? values[name]) !== values[name]);
}

/** Sets these variables in a `.env`, and keeps every other line. No valid key or URL holds a double quote. */
export function withValues(envText: string, values: Values): string {
  const { entries } = parseEnvFile('.env', envText);
  const lines = envText.trim() === '' ? [] : envText.trimEnd().split('\n');
  const changed = Object.entries(values).filter(([name, value]) => entries.get(name)?.value !== value);
  for (const [name, value] of changed) {
    const assigns = new RegExp(`^\\s*(export\\s+)?${name}\\s*[=:]`);
    const quote = value.includes("'") ? '"' : "'";
    const statement = `${name}=${/^[\w.:/-]+$/.test(value) ? value : quote + value + quote}`;
    const places = [...lines.entries()].flatMap(([at, line]) => (assigns.test(line) ? at : []));
    for (const at of places.length > 0 ? places : [lines.length]) lines[at] = statement;
  }
  return `${lines.join('\n')}\n`;
}

/** The old text stays until the new one is whole, and a secret is never in a file of a wider mode. */
async function replaceFile(path: string, text: string, mode?: number): Promise<void> {
  const file = await realpath(path).catch(() => path);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, text, { mode, flag: 'wx' });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

async function ignoreSecrets(file: string): Promise<boolean> {
  const text = await textIfPresent(file);
  const lines = text.split('\n').map((line) => line.trimEnd());
  const missing = IGNORED.filter((name) => !lines.includes(name));
  if (missing.length > 0) await appendFile(file, `${/[^\n]$/.test(text) ? '\n' : ''}${missing.join('\n')}\n`);
  return missing.length > 0;
}

async function write(cwd: string, configFile: string, draft: Draft, values: Values): Promise<string[]> {
  const folder = dirname(configFile);
  const [ignoreFile, envFile, agentFile] = [join(cwd, '.gitignore'), join(cwd, '.env'), join(folder, 'AGENT.md')];
  const written = (await ignoreSecrets(ignoreFile)) ? [ignoreFile, envFile] : [envFile];
  await replaceFile(envFile, withValues(await textIfPresent(envFile), values), 0o600);
  await mkdir(folder, { recursive: true });
  if (!existsSync(agentFile)) {
    await writeFile(agentFile, INSTRUCTIONS, { flag: 'wx' });
    written.push(agentFile);
  }
  const schema = relative(folder, packageFile('agate.schema.json'));
  // This one goes last, since its presence says that the folder is set up.
  await replaceFile(configFile, configText(draft, schema));
  return [...written, configFile].map((file) => relative(cwd, file));
}

/** Gives the names of the files that it wrote. An AGENT.md that exists is kept. */
export const writeFiles = (cwd: string, configFile: string, draft: Draft, values: Values): Promise<string[]> =>
  write(cwd, configFile, draft, values).catch((error: unknown) => {
    if (codeOf(error) === undefined) throw error;
    throw new OperatorError(`${messageOf(error)}. Run \`agate init\` in a folder whose files you may write.`);
  });
