import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { codeOf, OperatorError } from '../../core/errors.js';
import { pause } from '../../core/time.js';
import { isListening, type Layout, lastServerOf, layoutOf } from './layout.js';
import { tryLock } from './lock.js';
import { appendLine } from './server-log.js';

const LEFTOVER_TIMEOUT_MS = 60_000;
const LEFTOVER_POLL_MS = 25;
const QUOTED_LINES = 8;

export interface Launched {
  child: ChildProcess;
  /** Resolves when the program and all its children have gone, with the last lines that they wrote. */
  ended: Promise<string>;
}

async function stopOrphan(layout: Layout): Promise<void> {
  // Only a live server answers, which shows that the pid is still its own.
  const pid = (await isListening(layout)) ? (await lastServerOf(layout)).pid : undefined;
  try {
    if (pid !== undefined) process.kill(pid, 'SIGINT');
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}

/** Waits until nothing is left of an earlier run, whose Agate may have been killed, and gives the server lock. */
async function waitForServerLock(layout: Layout): Promise<number> {
  const deadline = Date.now() + LEFTOVER_TIMEOUT_MS;
  while (Date.now() < deadline) {
    const lock = await tryLock(layout.serverLock);
    if (lock !== undefined) return lock;
    await stopOrphan(layout);
    await pause(LEFTOVER_POLL_MS);
  }
  throw new OperatorError(
    `Postgres processes from an earlier run still use ${layout.data} and do not stop. End them (\`fuser ${layout.serverLock}\` lists them), then start again.`,
  );
}

/** Ends whatever Postgres a killed Agate has left running on a data folder that no Agate uses now. */
export async function stopLeftovers(dataDir: string): Promise<void> {
  const layout = await layoutOf(dataDir);
  if (existsSync(layout.serverLock)) closeSync(await waitForServerLock(layout));
}

/** Interrupts a program once Agate is gone, however that came about: the kernel then closes the pipe that `read` is on. */
function interruptWhenAgateEnds(child: ChildProcess): void {
  if (child.pid === undefined) return;
  const watcher = spawn('/bin/sh', ['-c', `read _; kill -INT ${child.pid}`], {
    cwd: '/',
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watcher.on('error', () => {}); // Without a watcher, it is the next start that stops an orphan.
  child.on('exit', () => watcher.kill('SIGKILL'));
}

export interface Command {
  words: string[];
  env?: Record<string, string>;
  onLine?: (line: string) => void;
}

/** Runs one of Postgres's programs. `prepare` runs under the server lock, which the program and its children inherit. */
export async function launch(layout: Layout, prepare: () => Promise<Command>): Promise<Launched> {
  const lock = await waitForServerLock(layout);
  try {
    const { words, env, onLine } = await prepare();
    const [program = '', ...args] = words;
    const child = spawn(program, args, {
      cwd: '/',
      // None of Agate's keys, and none of the operator's locale or PG* settings.
      env: { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC', ...env },
      stdio: ['ignore', 'ignore', 'pipe', lock],
      // A session of its own: Ctrl-C at the terminal reaches only Agate, which needs the database to finish its work.
      detached: true,
    });
    interruptWhenAgateEnds(child);
    let lastLines: string[] = [];
    const record = (line: string): void => {
      lastLines = [...lastLines, line].slice(-QUOTED_LINES);
      appendLine(layout.logFile, line);
      onLine?.(line);
    };
    if (child.stderr) createInterface(child.stderr).on('line', record);
    child.on('error', (error) => record(error.message));
    return { child, ended: new Promise((resolve) => child.on('close', () => resolve(lastLines.join('\n')))) };
  } finally {
    closeSync(lock);
  }
}
