import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../config/config.js';
import { isMapping } from '../config/fields.js';
import type { Reading } from '../config/load.js';
import { APPLIED, isWithin, needsRestart, valueAt } from '../config/reloading.js';
import { sha256 } from '../core/ids.js';
import type { Log } from '../core/log.js';
import { loadSkills } from '../tools/skills/load.js';

/**
 * A digest of each key of `agate.yaml`, and of each agent's instructions and skills. It goes by what is written, before
 * variables are filled in and paths made absolute, so all processes with the same files have the same one.
 */
export type Fingerprint = ReadonlyMap<string, string>;

/** As deep as `agents.support.tools`. Below that, even a name may be something that is better not shown. */
const KEY_DEPTH = 3;
const HASH_LENGTH = 12;

function leavesOf(value: unknown, path: string[]): [string, unknown][] {
  if (!isMapping(value) || path.length === KEY_DEPTH) return value == null ? [] : [[path.join('.'), value]];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}

/** `log` is told of each skill that is broken. */
export async function fingerprintOf({ config, written }: Reading, log: Log): Promise<Fingerprint> {
  const leaves = new Map(leavesOf(written, []));
  for (const [name, agent] of Object.entries(config.agents)) {
    const skills = (await loadSkills(agent.skills, log)).map(({ folder: _, ...skill }) => skill);
    // An agent exists even if nothing is written under its name.
    leaves.set(`agents.${name}.instructions`, agent.instructions);
    if (skills.length > 0) leaves.set(`agents.${name}.skills`, skills);
  }
  return new Map([...leaves].map(([key, value]) => [key, sha256(JSON.stringify(value))]));
}

export const hashOf = (fingerprint: Fingerprint): string =>
  sha256(JSON.stringify([...fingerprint].sort())).slice(0, HASH_LENGTH);

/** That of a process which has reloaded, and so still has its old value of each key that needs a restart. */
export const afterReload = (running: Fingerprint, read: Fingerprint): Fingerprint =>
  new Map([...[...running].filter(([key]) => needsRestart(key)), ...[...read].filter(([key]) => !needsRestart(key))]);

export interface Version {
  config: Config;
  fingerprint: Fingerprint;
}

/** Keys and names of variables. They never hold a value. */
export interface Differences {
  changed: string[];
  needRestart: string[];
}

/** Leaves out the notes on unset variables, whose line numbers move with any edit. */
const comparable = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value ?? null, (key, inner) => (key === 'unset' ? undefined : inner)));

export function differences(running: Version, read: Version): Differences {
  const keys = [...new Set([...running.fingerprint.keys(), ...read.fingerprint.keys()])]
    .filter((key) => running.fingerprint.get(key) !== read.fingerprint.get(key))
    .sort();
  const found: Differences = { changed: [], needRestart: [] };
  for (const [setting, { by, variable }] of Object.entries(APPLIED)) {
    const written = keys.filter((key) => isWithin(setting, key));
    const [before, now] = [running, read].map(({ config }) => comparable(valueAt(config, setting)));
    // Where no key has changed and the value has, it was a variable that changed, such as a provider's key.
    const names = written.length > 0 || isDeepStrictEqual(before, now) ? written : [variable ?? setting];
    found[by === 'reload' ? 'changed' : 'needRestart'].push(...names);
  }
  return found;
}
