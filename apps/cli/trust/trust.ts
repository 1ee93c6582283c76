import { mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { OperatorError } from '../../../libs/core/errors.js';
import { derivedId } from '../../../libs/core/ids.js';
import type { Boot } from '../boot.js';
import { inert } from '../output.js';
import { type Finding, findingsIn } from './findings.js';

/** Shows a text to the person at the terminal, and gives whether they said yes to the question. */
export type Confirm = (text: string, question: string) => Promise<boolean>;

type Where = Pick<Boot, 'cwd' | 'env'>;

export interface Standing {
  folder: string;
  findings: (Finding & { trusted: boolean })[];
}

const recordSchema = z.object({ digests: z.array(z.string()) });

/** In the person's own config folder, which nothing in a project can move. */
async function recordOf({ cwd, env }: Where): Promise<string> {
  const { XDG_CONFIG_HOME: chosen = '', HOME: home = homedir() } = env;
  const root = isAbsolute(chosen) ? chosen : join(home, '.config');
  return join(root, 'agate', 'trusted', `${derivedId(await realpath(cwd))}.json`);
}

export async function standingOf(boot: Pick<Boot, 'cwd' | 'env' | 'config'>): Promise<Standing> {
  // A record that cannot be read trusts nothing.
  const { digests } = await readFile(await recordOf(boot), 'utf8')
    .then((text) => recordSchema.parse(JSON.parse(text)))
    .catch((): { digests: string[] } => ({ digests: [] }));
  const findings = (await findingsIn(boot)).map((each) => ({ ...each, trusted: digests.includes(each.digest) }));
  return { folder: await realpath(boot.cwd), findings };
}

export const isTrusted = ({ findings }: Standing): boolean => findings.every(({ trusted }) => trusted);

export function describeStanding({ folder, findings }: Standing): string {
  const isUpdate = findings.some(({ trusted }) => trusted);
  const lines = findings.map(
    ({ shown, trusted }) => `  ${shown.replace(/\s/g, ' ')}${isUpdate && !trusted ? ' (new or changed)' : ''}`,
  );
  return inert([`The config in ${folder} would do this with your rights:`, ...lines].join('\n'));
}

export async function grantTrust(where: Where, { folder, findings }: Standing): Promise<void> {
  const file = await recordOf(where);
  const draft = `${file}.${process.pid}`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(draft, JSON.stringify({ folder, digests: findings.map(({ digest }) => digest) }), { mode: 0o600 });
  await rename(draft, file);
}

export const revokeTrust = async (where: Where): Promise<void> => rm(await recordOf(where), { force: true });

/** Throws unless the folder is trusted as it is now, or the person says so when asked. */
export async function requireTrust(boot: Boot, confirm?: Confirm): Promise<void> {
  const standing = await standingOf(boot);
  if (isTrusted(standing)) return;
  const text = boot.redact(describeStanding(standing));
  if (await confirm?.(text, 'Trust this folder? [y/N] ')) return grantTrust(boot, standing);
  const remedy = 'This folder is not trusted, so nothing was run. To trust it, run `agate trust` in it.';
  throw new OperatorError(confirm ? remedy : `${text}\n${remedy}`);
}
