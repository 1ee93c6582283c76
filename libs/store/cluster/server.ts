import { chmod, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { OperatorError } from '../../core/errors.js';
import type { Postgres } from '../../programs/find.js';
import { launch } from './launch.js';
import { isListening, type Layout, lastServerOf, makePrivate } from './layout.js';
import { nonRootPrefix } from './os-user.js';
import { type Settings, settingsFor } from './settings.js';

const READY = 'database system is ready to accept connections';
const STOP_TIMEOUT_MS = 30_000;

export interface Server {
  /** Resolves when all its processes have gone, with the end of its log. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

/** Resolves once the server takes connections. */
export async function startServer(layout: Layout, postgres: Postgres, overrides: Settings): Promise<Server> {
  const settings = Object.entries({ ...settingsFor(layout, postgres.major), ...overrides });
  const args = ['-D', layout.data, ...settings.flatMap(([name, value]) => ['-c', `${name}=${value}`])];
  let onReady = (): void => {};
  const ready = new Promise<void>((resolve) => {
    onReady = resolve;
  });

  const { child, ended } = await launch(layout, async () => {
    await makePrivate(dirname(layout.socket));
    await chmod(layout.data, 0o700); // A copy or a volume mount may have widened it, which Postgres refuses.
    if (!(await isListening(layout))) await rm(`${layout.socket}.lock`, { force: true });
    return {
      words: [...(await nonRootPrefix(layout.data)), join(postgres.folder, 'postgres'), ...args],
      // Postgres takes any process with the pid in its lock file for a rival, except this one. It still refuses to
      // start while the old shared memory is in use, as by a server started by hand, and otherwise frees it.
      env: { PG_GRANDPARENT_PID: String((await lastServerOf(layout)).pid ?? 0) },
      onLine: (line) => line.endsWith(READY) && onReady(),
    };
  });

  const lastLines = await Promise.race([ready, ended]);
  if (lastLines !== undefined) {
    throw new OperatorError(
      `Postgres did not start on ${layout.data}. Its log, ${layout.logFile}, ends:\n${lastLines}`,
    );
  }
  return {
    ended,
    async stop(): Promise<void> {
      child.kill('SIGINT');
      // Skips the last checkpoint, which the next start makes up for.
      const impatience = setTimeout(() => child.kill('SIGQUIT'), STOP_TIMEOUT_MS);
      await ended;
      clearTimeout(impatience);
    },
  };
}
