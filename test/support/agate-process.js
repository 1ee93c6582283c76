// The built `agate` command as a real process.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const AGATE = fileURLToPath(new URL('../../bin/agate.js', import.meta.url));

/** Nothing of the caller's environment but where programs are, so that no real token or address can get in. */
export const bareEnv = (cwd, env) => ({
  PATH: process.env.PATH,
  HOME: cwd,
  ...(process.env.AGATE_POSTGRES_BIN && { AGATE_POSTGRES_BIN: process.env.AGATE_POSTGRES_BIN }),
  ...env,
});

/** A process and all that descends from it. Without /proc, as on macOS, it is the process alone. */
export function treeOf(pid) {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
      readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' ').filter(Boolean),
    );
    return [pid, ...children.flatMap((child) => treeOf(Number(child)))];
  } catch {
    return [pid];
  }
}

/** How much of the end of a process's output is kept. */
export const LOG_CHARACTERS = 200_000;

export function spawnAgate(cwd, env, args = ['start'], bin = AGATE, node = process.execPath) {
  const child = spawn(node, [bin, ...args], {
    cwd,
    env: bareEnv(cwd, env),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (data) => (output = (output + data).slice(-LOG_CHARACTERS)));
  const exited = once(child, 'exit');
  const isAlive = () => child.exitCode === null && child.signalCode === null;

  return {
    pid: child.pid,
    exited,
    isAlive,
    log: () => output,
    signal: (name) => child.kill(name),
    /** SIGKILL to it and to all that it has started, its private Postgres included. */
    async kill() {
      for (const pid of isAlive() ? treeOf(child.pid) : []) {
        try {
          process.kill(pid, 'SIGKILL');
        } catch {} // It has ended by itself.
      }
      await exited;
    },
    async stop() {
      child.kill('SIGCONT');
      child.kill('SIGTERM');
      await exited;
    },
  };
}

/** Runs a command to its end, and gives `{code, stdout, stderr}`. */
export const runAgate = (cwd, env, args, input = '') =>
  new Promise((resolve) => {
    const options = { cwd, env: bareEnv(cwd, env), maxBuffer: 2 ** 28 };
    execFile(process.execPath, [AGATE, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    )
      .stdin.on('error', () => {})
      .end(input);
  });
