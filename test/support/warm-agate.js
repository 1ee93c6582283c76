// Runs the built `agate` in processes that are kept from one command to the next. Loading the code is most of what a
// short command costs. A test of signals, of standard input or of a process's own end uses agate-process.js.
import { fork } from 'node:child_process';
import { tmpdir } from 'node:os';
import { bareEnv, runAgate } from './agate-process.js';

/** These read no input, listen for no signal and leave nothing running. */
const SHORT = new Set(['backup', 'console', 'data', 'judge', 'restore', 'review', 'schedules', 'sessions']);

const idle = new Set();

function startHost() {
  const options = { cwd: tmpdir(), env: {}, execArgv: [], stdio: ['ignore', 'ignore', 'inherit', 'ipc'] };
  const host = fork(new URL('warm-agate-host.js', import.meta.url), options);
  return host.on('exit', () => idle.delete(host));
}

/** Runs a command to its end, and gives `{code, stdout, stderr}`. Any but a short one gets a process of its own. */
export function runWarm(cwd, env, args) {
  if (!SHORT.has(args[0])) return runAgate(cwd, env, args);
  const [host = startHost()] = idle;
  idle.delete(host);
  return new Promise((resolve, reject) => {
    const died = (code, signal) => reject(new Error(`\`agate ${args.join(' ')}\` crashed with ${code ?? signal}.`));
    host.once('exit', died).once('message', (result) => {
      idle.add(host.off('exit', died));
      resolve(result);
    });
    host.send({ cwd, env: bareEnv(cwd, env), args });
  });
}
