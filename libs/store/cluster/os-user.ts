import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import { OperatorError } from '../../core/errors.js';
import { findProgram } from '../../programs/find.js';

const NOBODY = 65534;

const succeeds = ([program = '', ...args]: string[]): Promise<boolean> =>
  promisify(execFile)(program, args).then(
    () => true,
    () => false,
  );

/**
 * Postgres refuses to run as root. This gives the words to put before a command so that it sees another user, who
 * owns `folder` and can reach it even below a folder of mode 700.
 */
export async function nonRootPrefix(folder: string): Promise<string[]> {
  if (process.geteuid?.() !== 0) return [];

  const unshare = await findProgram('unshare');
  if (unshare && (await stat(folder)).uid === 0) {
    const renamed = [unshare, '--user', `--map-user=${NOBODY}`, `--map-group=${NOBODY}`];
    if (await succeeds([...renamed, 'test', '-w', folder])) return renamed;
  }

  // Containers often have no user namespaces. There the user really changes, and keeps root's access to files.
  const setpriv = await findProgram('setpriv');
  if (setpriv) {
    const user = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
    const access = ['--securebits=+no_setuid_fixup', '--inh-caps=+dac_override', '--ambient-caps=+dac_override'];
    const changed = [setpriv, ...user, ...access];
    const works = await succeeds([...changed, 'test', '-w', folder]);
    const owns = (await stat(folder)).uid === NOBODY;
    if (works && (owns || (await succeeds(['chown', '-hR', `${NOBODY}:${NOBODY}`, folder])))) return changed;
  }

  throw new OperatorError(
    'Postgres does not run as root, and neither `unshare` nor `setpriv` can give it another user here. Run Agate as an ordinary user, or set DATABASE_URL.',
  );
}
