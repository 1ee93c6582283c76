import type { Config } from '../config/config.js';
import type { Reading } from '../config/load.js';
import { describeProblem, type Problem } from '../config/problems.js';
import { reloaded } from '../config/reloading.js';
import { messageOf, OperatorError } from '../core/errors.js';
import { type Log, silentLog } from '../core/log.js';
import { redactor } from '../core/secrets.js';
import type { ReloadOutcome } from '../store/processes.js';
import { skillProblems } from '../tools/skills/load.js';
import { afterReload, differences, fingerprintOf, hashOf } from './fingerprint.js';

export interface Reloadable extends Reading {
  /** Reads and checks the files again. */
  read(): Promise<Reading>;
  /**
   * Builds all that is derived from a config, or throws if this process cannot run with it. Gives the function that
   * puts what it has built in use, which must not fail.
   */
  prepare(next: Config): Promise<() => void>;
  log: Log;
}

export interface Reloader {
  /** Of the config that is in force. */
  hash(): string;
  /** Never rejects. A caller lets one end before it begins the next. */
  reload(): Promise<ReloadOutcome>;
}

async function brokenSkills({ agents }: Config): Promise<Problem[]> {
  return (await Promise.all(Object.values(agents).map(({ skills }) => skillProblems(skills)))).flat();
}

/** An edit that only moves a problem to another line does not make it a new one. */
const isAmong = (known: readonly Problem[], { file, message }: Problem): boolean =>
  known.some((each) => each.file === file && each.message === message);

/** Keeps a process's one `Config` object, and replaces its sections when the files have changed. */
export async function openReloader({ config, written, read, prepare, log }: Reloadable): Promise<Reloader> {
  let fingerprint = await fingerprintOf({ config, written }, silentLog);
  let leftOut = await brokenSkills(config);

  async function reload(): Promise<ReloadOutcome> {
    const reading = await read();
    const next = reloaded(config, reading.config);
    // Preparing may log, or fail with, a text that holds a new secret.
    config.secrets = next.secrets;
    const fresh = { config: reading.config, fingerprint: await fingerprintOf(reading, silentLog) };
    const found = differences({ config, fingerprint }, fresh);
    // A skill that this process already runs without must not hold up a change that takes a right away.
    const broken = await brokenSkills(next);
    const newlyBroken = broken.filter((problem) => !isAmong(leftOut, problem)).map(describeProblem);
    if (newlyBroken.length > 0) throw new OperatorError([...new Set(newlyBroken)].join('\n'));
    const commit = await prepare(next);

    // Nothing is awaited from here on, so no turn and no request sees half of the change.
    // `next` is not used, since what the process has learnt meanwhile, such as who is in a group, must stay.
    Object.assign(config, reloaded(config, reading.config));
    commit();
    leftOut = broken;
    fingerprint = afterReload(fingerprint, fresh.fingerprint);
    log.info(found, 'The config was reloaded');
    return { ...found, fileHash: hashOf(fresh.fingerprint) };
  }

  return {
    hash: () => hashOf(fingerprint),
    reload: () =>
      reload().catch((error: unknown) => {
        const problem = redactor(config.secrets)(messageOf(error));
        log.error({ problem }, 'The config was not reloaded, so nothing has changed.');
        return { problem };
      }),
  };
}
