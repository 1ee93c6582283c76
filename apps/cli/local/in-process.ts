import { openLine } from '../../../libs/admission/local/conversation.js';
import type { Line } from '../../../libs/admission/local/line.js';
import { makeDataFolder } from '../../../libs/config/folders.js';
import { loadHooks } from '../../../libs/hooks/load.js';
import { standaloneQueue, workStandalone } from '../../../libs/sessions/standalone.js';
import { upgradeFiles } from '../../../libs/tools/upgrade/upgrade.js';
import { openEngine } from '../../../libs/turns/engine.js';
import { type Boot, openDatabase } from '../boot.js';
import { openRuntime } from '../runtime.js';

/** Composes what a daemon would, with no messenger and for this process's own conversations only. */
export async function runInProcess(boot: Boot): Promise<() => Line> {
  const { config, log, defer } = boot;
  const hooks = await loadHooks(config.hooks);
  const engine = await openEngine(config, log, { terminal: true });
  defer(engine.mcp.close);
  // With DATABASE_URL a turn may need no folder, and whatever does need it reports the failure.
  await makeDataFolder(config.state.dataDir).catch(() => {});
  const { url } = await openDatabase(boot, 'borrow');
  const runtime = openRuntime(boot, { url, queue: standaloneQueue() }, hooks);
  // These read the database, so they have to end before it does.
  defer(engine.mcp.close);
  await engine.mcp.connectProtected(runtime.store, config.state);
  await upgradeFiles(config, runtime.store, log);
  defer(workStandalone(runtime, engine));
  return () => openLine(runtime, 'REPL');
}
