import type { Log } from '../../libs/core/log.js';
import type { LoadedHook } from '../../libs/hooks/hooks.js';
import type { WakeQueue } from '../../libs/queue/queue.js';
import { createQuarantine } from '../../libs/sessions/quarantine.js';
import { openLedger } from '../../libs/sessions/records/evidence.js';
import type { Runtime } from '../../libs/sessions/runtime.js';
import { createHeads } from '../../libs/sessions/runtime.js';
import { listenForSignals } from '../../libs/store/signals.js';
import { loadQueryCompiler, openStore } from '../../libs/store/store.js';
import { followMemberships } from '../../libs/turns/memberships.js';
import type { Telemetry } from '../../libs/turns/telemetry.js';
import { toAll } from '../../libs/turns/telemetry.js';
import { FEATURES } from '../worker/features.js';
import type { Boot } from './boot.js';

/** Loads the code that `openRuntime` and the first query would otherwise wait for. It needs no database. */
export async function loadRuntime(log: Log): Promise<void> {
  await Promise.all([import('../../libs/queue/queue.js'), loadQueryCompiler(log)]);
}

/** Connects to the database, until the command ends. */
export function openRuntime(
  boot: Boot,
  { url, queue }: { url: string; queue: WakeQueue },
  hooks: LoadedHook[],
  sinks: Partial<Telemetry>[] = [],
): Runtime {
  const { config, redact, log, defer } = boot;
  const store = openStore(url, log);
  defer(store.close);

  const closing = new AbortController();
  const signals = listenForSignals(store, log, closing.signal);
  const ledger = openLedger(store, redact, log, closing.signal);
  const following = followMemberships({ config, store, log }, closing.signal);
  defer(() => {
    closing.abort();
    return Promise.all([signals.closed, ledger.closed, following]);
  });

  return {
    config,
    store,
    queue,
    signals,
    hooks,
    features: FEATURES,
    heads: createHeads(),
    quarantine: createQuarantine(queue),
    redact,
    log,
    telemetry: toAll([ledger, ...sinks]),
  };
}
