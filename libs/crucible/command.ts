import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { z } from 'zod';
import { redactor } from '../core/secrets.js';
import { pause } from '../core/time.js';
import { GIT_ENV } from './git.js';

const KEPT_OUTPUT_CHARACTERS = 200_000;
const LAST_OUTPUT_MS = 1000;
const ALWAYS_PASSED = ['PATH', 'HOME', 'LANG', 'TMPDIR'];

/** Kills the command's process group once descriptor 3 closes, which it also does if this process is killed. */
const TETHER = '(read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-';

const word = z.string().regex(/^[^\0]*$/);

export const commandSchema = z.array(word, 'Write a list, such as [node, run.js]. No shell reads it').min(1);
/** The variables to pass on. */
export const envSchema = z.array(z.string().regex(/^[A-Za-z_]\w*$/, "Write a variable's name")).default([]);

export interface Command {
  command: string[];
  env: string[];
}

interface Setting {
  cwd: string;
  variables?: Record<string, string>;
  logFile: string;
  signal: AbortSignal;
}

/** Gives the exit status, or nothing if the command was killed. Nothing that it starts in its group outlives it. */
export async function runCommand(
  { command, env: names }: Command,
  { cwd, variables, logFile, signal }: Setting,
): Promise<number | undefined> {
  signal.throwIfAborted();
  const passed = Object.fromEntries([...ALWAYS_PASSED, ...names].map((name) => [name, process.env[name]]));
  const child = spawn('/bin/sh', ['-c', TETHER, 'crucible', ...command], {
    cwd,
    env: { ...passed, ...GIT_ENV, ...variables },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARACTERS);
    });
  }
  const closed = new Promise((resolve) => child.once('close', resolve));
  const cut = (): void => void child.stdio[3]?.destroy();

  signal.addEventListener('abort', cut);
  await once(child, 'exit').finally(() => signal.removeEventListener('abort', cut));
  cut();
  // A daemon that has left the group may hold the pipes open for ever.
  await Promise.race([closed, pause(LAST_OUTPUT_MS)]);
  await writeFile(logFile, redactor(names.flatMap((name) => process.env[name] ?? []))(output));
  signal.throwIfAborted();
  return child.exitCode ?? undefined;
}

/** As `runCommand`, but anything other than success is an error. */
export async function runToSuccess(command: Command, setting: Setting): Promise<void> {
  const status = await runCommand(command, setting);
  if (status === 0) return;
  const end = status === undefined ? 'was killed' : `exited with status ${status}`;
  throw new Error(`${command.command[0]} ${end}. Its output is in ${setting.logFile}.`);
}
