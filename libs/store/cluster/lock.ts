import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { codeOf, OperatorError } from '../../core/errors.js';
import { findProgram } from '../../programs/find.js';

/** macOS can lock a file as it opens it. Node has no name for the flag. */
const O_EXLOCK = 0x20;
const OPEN = constants.O_RDWR | constants.O_CREAT;

function openLocked(file: string): number | undefined {
  try {
    return openSync(file, OPEN | O_EXLOCK | constants.O_NONBLOCK, 0o600);
  } catch (error) {
    if (codeOf(error) === 'EAGAIN') return undefined;
    throw error;
  }
}

/** Node has no flock(2), but a lock that a child takes on our descriptor stays with the descriptor. */
async function flock(fd: number, file: string): Promise<boolean> {
  const program = await findProgram('flock');
  if (!program) throw new OperatorError('The private database needs `flock`. Install util-linux, or set DATABASE_URL.');
  const child = spawn(program, ['-n', '3'], { stdio: ['ignore', 'ignore', 'pipe', fd], detached: true });
  const [complaint] = await Promise.all([child.stderr ? text(child.stderr) : '', once(child, 'close')]);
  if (complaint === '') return child.exitCode === 0;
  throw new OperatorError(`Cannot lock ${file} (${complaint.trim()}). Put AGATE_DATA_DIR on a local disk.`);
}

/**
 * Gives a locked descriptor, or nothing if the lock is taken. The kernel lets go when the last process that holds the
 * descriptor closes it or dies, so a lock is never stale.
 */
export async function tryLock(file: string): Promise<number | undefined> {
  if (process.platform === 'darwin') return openLocked(file);
  const fd = openSync(file, OPEN, 0o600);
  let locked = false;
  try {
    locked = await flock(fd, file);
    return locked ? fd : undefined;
  } finally {
    if (!locked) closeSync(fd);
  }
}
