import type { Config } from '../../config/config.js';
import { messageOf, OperatorError } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import type { Store } from '../../store/store.js';
import { adoptWorkspaces } from './private-workspaces.js';
import { moveUploads } from './shared-workspaces.js';

/**
 * Gives the files that format 1 left on the disk to their conversations and agents. It must run before a process takes
 * a turn or erases a session. It can be repeated after a crash, and with nothing to do it only lists a few folders.
 */
export async function upgradeFiles(config: Config, store: Store, log: Log): Promise<void> {
  try {
    await adoptWorkspaces(config.state, store, log);
    await moveUploads(config, store, log);
  } catch (error) {
    throw new OperatorError(
      `The files of an earlier release could not be given to their conversations: ${messageOf(error)}. Nothing is lost. Correct that, and try again.`,
    );
  }
}
