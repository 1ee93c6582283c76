// The built `agate` command at a real pseudo-terminal.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { createWatch } from '../fakes/watch.js';
import { AGATE, bareEnv } from './agate-process.js';

export const KEYS = { enter: '\r', down: '\x1b[B', interrupt: '\x03' };

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

export function openPty(cwd, env, args) {
  const line = `stty cols 200 rows 50; exec ${[process.execPath, AGATE, ...args].map(quoted).join(' ')}`;
  const how = process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', line] : ['-qec', line, '/dev/null'];
  const child = spawn('script', how, { cwd, env: bareEnv(cwd, { TERM: 'xterm', ...env }) });
  const { notify, waitFor } = createWatch();
  let raw = '';
  let readTo = 0;
  child.stdin.on('error', () => {});
  child.stdout.setEncoding('utf8').on('data', (text) => {
    raw += text;
    notify();
  });
  const exited = once(child, 'close').then(([code]) => code);
  const screen = () => stripVTControlCharacters(raw).replaceAll('\r', '');
  const type = (keys) => child.stdin.write(keys);

  /** Waits for the pattern in what came after the last match, and gives the match. */
  async function sees(pattern) {
    const match = await waitFor(() => pattern.exec(screen().slice(readTo)), Number(process.env.TEST_WAIT_MS ?? 45_000));
    if (!match) throw new Error(`Waited in vain for ${pattern}\n${screen()}`);
    readTo += match.index + match[0].length;
    return match;
  }

  return {
    exited,
    screen,
    sees,
    type,
    answer: (question, keys = '') => sees(question).then(() => type(keys + KEYS.enter)),
    /** As when its window is closed. */
    close() {
      child.kill('SIGKILL');
      return exited;
    },
    /** Ctrl-C, as a person would end it. */
    stop() {
      type(KEYS.interrupt);
      return exited;
    },
  };
}
