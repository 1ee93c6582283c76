// How `agate reload` and the running processes speak to each other, through the database.
import { hostname } from 'node:os';
import { newId } from '../core/ids.js';
import { repeat } from '../core/loops.js';
import { pause, withDeadline } from '../core/time.js';
import { type ConfigChange, listConfigChanges, recordConfigChange } from '../store/config-changes.js';
import {
  askToReload,
  type ReloadOutcome,
  type RunningProcess,
  reportProcess,
  runningProcesses,
  withdrawProcess,
} from '../store/processes.js';
import type { Store } from '../store/store.js';
import type { Services } from '../turns/services.js';
import type { Reloader } from './reloader.js';

const REPORT_EVERY_MS = 2000;
const LOOK_EVERY_MS = 100;
const WITHDRAW_TIMEOUT_MS = 1000;

export interface Answering {
  /** Reloads this process alone, as soon as any reload that is under way has ended. */
  reloadNow(by: string): void;
  stop(): Promise<void>;
}

/** Lists this process among the running ones, reloads it when it is asked to, and records each change. */
export async function answerRequests(
  { store, signals, log }: Pick<Services, 'store' | 'signals' | 'log'>,
  role: string,
  reloader: Reloader,
): Promise<Answering> {
  const self = { id: newId(), name: `${role} on ${hostname()} (pid ${process.pid})` };
  const stopping = new AbortController();
  const { signal } = stopping;
  /** A change waits here while the database is away. */
  const unrecorded: ConfigChange[] = [];
  let answered = 0;
  let outcome: ReloadOutcome | undefined;
  let wantedBy: string | undefined;

  const note = (by: string, keys: string[]): void =>
    void unrecorded.push({ at: new Date(), by, process: self.name, configHash: reloader.hash(), keys });

  async function reload(by: string): Promise<void> {
    outcome = await reloader.reload();
    if ('changed' in outcome && outcome.changed.length > 0) note(by, outcome.changed);
  }

  async function report(): ReturnType<typeof reportProcess> {
    for (const change of [...unrecorded]) {
      await recordConfigChange(store, change);
      unrecorded.shift();
    }
    return reportProcess(store, { ...self, holder: signals.holder(), configHash: reloader.hash(), answered, outcome });
  }

  const [latest] = await listConfigChanges(store, 1);
  if (latest?.configHash !== reloader.hash()) note('start', []);
  await report();

  const loop = repeat({ name: 'look for a request to reload', everyMs: REPORT_EVERY_MS, log, signal }, async () => {
    const by = wantedBy;
    wantedBy = undefined;
    if (by) await reload(by);
    const request = await report();
    if (!request || request.asked === answered || signal.aborted) return;
    await reload(request.askedBy);
    answered = request.asked;
    await report();
  });
  const unsubscribe = signals.on('reload', '', loop.poke);

  return {
    reloadNow(by) {
      wantedBy = by;
      loop.poke();
    },
    async stop() {
      unsubscribe();
      stopping.abort();
      await loop.done;
      await withDeadline({ timeoutMs: WITHDRAW_TIMEOUT_MS }, () => withdrawProcess(store, self.id)).catch(
        (err: unknown) => log.debug({ err }, 'This process was not taken off the list'),
      );
    },
  };
}

/** Asks every process to reload, and waits for them. One that has not answered in time has no `outcome`. */
export async function reloadAll(store: Store, by: string, timeoutMs: number): Promise<RunningProcess[]> {
  const deadline = performance.now() + timeoutMs;
  const asked = await askToReload(store, by);
  for (;;) {
    const processes = (await runningProcesses(store))
      .filter(({ id }) => asked.has(id))
      .map((each) => (each.answered >= (asked.get(each.id) ?? 0) ? each : { ...each, outcome: undefined }));
    if (processes.every(({ outcome }) => outcome) || performance.now() >= deadline) return processes;
    await pause(LOOK_EVERY_MS);
  }
}
