import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from '../../programs/find.js';

/** An X display, worked through xdotool and scrot. No shell is involved, and they see none of Agate's keys. */
export interface Display {
  name: string;
  xdotool(args: string[], signal: AbortSignal, input?: string): Promise<string>;
  /** A PNG of the whole screen. */
  capture(signal: AbortSignal): Promise<Buffer>;
}

export async function openDisplay(name: string): Promise<Display | { problem: string }> {
  const [xdotool, scrot] = await Promise.all([findProgram('xdotool'), findProgram('scrot')]);
  if (!xdotool || !scrot) return { problem: 'Install xdotool and scrot, as with `apt install xdotool scrot`.' };
  const { HOME, XAUTHORITY } = process.env;
  const env = { DISPLAY: name, HOME, XAUTHORITY, LC_ALL: 'C.UTF-8' };

  const run = (program: string, args: string[], signal: AbortSignal, input = ''): Promise<string> =>
    new Promise((resolve, reject) => {
      const child = execFile(program, args, { env, signal }, (error, stdout) =>
        error ? reject(error) : resolve(stdout),
      );
      child.stdin?.on('error', () => {}).end(input); // Its exit status tells whether it failed.
    });

  return {
    name,
    xdotool: (args, signal, input) => run(xdotool, args, signal, input),
    async capture(signal) {
      const folder = await mkdtemp(join(tmpdir(), 'agate-screen-'));
      try {
        await run(scrot, ['--silent', '--pointer', join(folder, 'screen.png')], signal);
        return await readFile(join(folder, 'screen.png'));
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}
