import { spawn } from 'node:child_process';
import { realpath } from 'node:fs/promises';
import { messageOf } from '../../core/errors.js';
import type { Folders } from '../../core/folders.js';
import { findBubblewrap } from '../../programs/find.js';
import { NOTHING_RESERVED, type Reserved } from '../files/reserved.js';
import { uploadOverlays } from '../files/uploads.js';
import { ToolFailure } from '../tool.js';
import type { ListedFolder } from './listed-folders.js';
import { type Reach, systemMounts, workspaceMounts } from './mounts.js';
import { withOverlays } from './overlays.js';

export const OUTPUT_BYTES = 1024 * 1024;
const PROBE_TIMEOUT_MS = 10_000;

const ENVIRONMENT = {
  PATH: '/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin',
  HOME: '/tmp',
  LANG: 'C.UTF-8',
  TERM: 'dumb',
};

// Started by root, a command would otherwise keep the right to unmount the covers, and to write to /proc/sys.
const ISOLATION = [
  ...['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL'],
  ...['--proc', '/proc', '--remount-ro', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
];

const searchPath = (listed: readonly ListedFolder[]): string[] => [
  '--setenv',
  'PATH',
  [...listed.map(({ bin }) => bin), ENVIRONMENT.PATH].join(':'),
];

export interface Finished {
  /** Standard output and standard error, in the order written. */
  output: string;
  /** The exit code, or why the command was killed. */
  end: number | 'aborted' | 'too_much_output' | 'killed';
}

function start(bwrap: string, options: string[], command: string, signal: AbortSignal): Promise<Finished> {
  if (signal.aborted) throw new ToolFailure('The command was stopped before it started.');
  // With the command's errors sent to standard output, standard error holds only those of bubblewrap.
  const shell = ['bash', '-c', 'exec bash -c -- "$0" 2>&1', command];
  // Detached, it has no terminal to type into, and shares a process group with the sandbox's first process.
  const child = spawn(bwrap, [...ISOLATION, ...options, '--remount-ro', '/', ...shell], {
    env: ENVIRONMENT,
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  const chunks: Buffer[] = [];
  let bytes = 0;
  let complaint = '';
  let killedFor: Finished['end'] | undefined;

  /** The kernel ends every process of a sandbox along with its first. */
  function kill(reason: Finished['end']): void {
    if (killedFor || child.pid === undefined) return;
    killedFor = reason;
    try {
      process.kill(-child.pid, 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
  }
  const abort = (): void => kill('aborted');

  signal.addEventListener('abort', abort);
  child.stdout.on('data', (chunk: Buffer) => {
    if (bytes < OUTPUT_BYTES) chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > OUTPUT_BYTES) kill('too_much_output');
  });
  child.stderr.on('data', (chunk: Buffer) => {
    complaint ||= chunk.toString();
  });
  return new Promise<Finished>((resolve, reject) => {
    const notStarted = (why: string): void => reject(new ToolFailure(`The sandbox did not start: ${why.trim()}`));
    child.on('error', (error) => notStarted(error.message));
    child.on('close', (code) => {
      if (code === 1 && bytes === 0 && complaint.startsWith('bwrap:')) return notStarted(complaint);
      const output = new TextDecoder().decode(Buffer.concat(chunks).subarray(0, OUTPUT_BYTES));
      resolve({ output, end: killedFor ?? code ?? 'killed' });
    });
  }).finally(() => signal.removeEventListener('abort', abort));
}

export async function runSandboxed(
  { bwrap, workspace, uploads, command, ...reach }: Reach & Folders & { bwrap: string; command: string },
  signal: AbortSignal,
): Promise<Finished> {
  const root = await realpath(workspace);
  const mounts = [...(await systemMounts(reach, root)), ...(await workspaceMounts(root, reach.reserved))];
  const network = reach.network ? ['--share-net'] : [];
  return withOverlays(root, await uploadOverlays(root, uploads), (overlays) =>
    start(bwrap, [...network, ...searchPath(reach.listed), ...mounts, ...overlays, '--chdir', root], command, signal),
  );
}

/** Runs a command with no workspace. Returns what went wrong, if anything did. */
async function trial(
  bwrap: string,
  reach: Pick<Reach, 'reserved' | 'listed'>,
  command: string,
): Promise<string | undefined> {
  const options = [...searchPath(reach.listed), ...(await systemMounts({ ...reach, readable: [], network: false }))];
  const { end, output } = await start(bwrap, options, command, AbortSignal.timeout(PROBE_TIMEOUT_MS));
  return end === 0 ? undefined : `A trial command failed (${end}). ${output}`.trim();
}

const quoted = (path: string): string => `'${path.replaceAll("'", `'\\''`)}'`;

/** Lists the folder from inside the sandbox, or starts its Python. Returns what went wrong, if anything did. */
export const tryListedFolder = (bwrap: string, reserved: Reserved, folder: ListedFolder): Promise<string | undefined> =>
  trial(
    bwrap,
    { reserved, listed: [folder] },
    folder.python ? `${quoted(folder.python)} -c ''` : `ls ${quoted(folder.bin)}`,
  ).catch(messageOf);

/** Runs a command, since an installed bubblewrap may still be refused by the kernel or a container. */
export async function findSandbox(find = findBubblewrap): Promise<{ bwrap: string } | { problem: string }> {
  if (process.platform !== 'linux') return { problem: 'Its sandbox, bubblewrap, runs only on Linux.' };
  const bwrap = await find();
  if (!bwrap) return { problem: 'bubblewrap is not installed. Run `agate setup`.' };
  try {
    const problem = await trial(bwrap, { reserved: NOTHING_RESERVED, listed: [] }, 'true');
    return problem ? { problem } : { bwrap };
  } catch (error) {
    return { problem: `${messageOf(error)}\nAllow user namespaces, as docs/sandbox.md describes.` };
  }
}
