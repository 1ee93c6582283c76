import { groupKey, groupsOf } from '../config/groups.js';
import type { Platform } from '../core/address.js';
import { repeat } from '../core/loops.js';
import { type Outage, subjectKey } from '../core/outage.js';
import { withDeadline } from '../core/time.js';
import { connections } from '../store/gateways.js';
import { dropOutage, type Outages, readOutages } from '../store/outages.js';
import type { Engine } from '../turns/engine.js';
import type { Services } from '../turns/services.js';
import { type Trial, trialsOf, watchEngine } from './models.js';
import { recordSighting, tellDesks } from './record.js';
import { type OwnMessengers, platformsIn, sampleDisk, sampleMessengers, sampleServers } from './samples.js';
import type { Sighting } from './sighting.js';

const CHECK_EVERY_MS = 2000;
const TRY_AGAIN_AFTER_MS = 30_000;
const TRIAL_TIMEOUT_MS = 60_000;
/** Whatever is still in use is seen far more often than this. */
const FORGET_AFTER_MS = 600_000;

/** What this process has. */
export interface Watched {
  engine?: Engine;
  messengers(): OwnMessengers;
  groups?(): Sighting[];
}

export interface Monitor {
  /** The engine to run turns with, so that their calls are seen. */
  engine?: Engine;
  stop(): Promise<void>;
}

/**
 * Keeps the fleet's outages true to what this process sees, and tells the desk of them. Any number of these may run.
 * A call only leaves a note in memory, so a turn never waits for this.
 */
export function startMonitor(services: Pick<Services, 'config' | 'store' | 'redact' | 'log'>, own: Watched): Monitor {
  const { config, store, redact, log } = services;
  const stopping = new AbortController();
  const { signal } = stopping;
  const startedAt = performance.now();
  const noted = new Map<string, { sighting: Sighting; at: number }>();
  const trying = new Map<string, Promise<unknown>>();
  /** As of the last look. A reload replaces this object. */
  let seenAgents: unknown;

  function note(sighting: Sighting): void {
    const safe = sighting.cause && sighting.detail ? { ...sighting, detail: redact(sighting.detail) } : sighting;
    noted.set(subjectKey(sighting), { sighting: safe, at: performance.now() });
  }

  const engine = own.engine && watchEngine(own.engine, note);
  const trials = (): Trial[] => (engine ? trialsOf(engine) : []);
  const served = Object.keys(config.messengers);
  // A process that runs the whole bot has the tokens of every messenger that is on.
  const expected = (): Platform[] => (engine && served.length > 0 ? [] : platformsIn(config));

  /** False for what has been taken out of the config. Only a worker knows the models. */
  function isInUse(outage: Outage): boolean {
    switch (outage.component) {
      case 'model':
      case 'fallback':
      case 'judge':
        return !engine || trials().some((trial) => subjectKey(trial) === subjectKey(outage));
      case 'messenger':
        return [...served, ...expected()].includes(outage.name);
      case 'group':
        return groupsOf(config).some((group) => groupKey(group) === outage.name);
      case 'mcp':
        return Object.hasOwn(config.mcp, outage.name);
      case 'disk':
        return true;
    }
  }

  /** How long an open outage has gone unseen is held against it only for the time that this process has watched. */
  function isForgotten(outage: Outage, now: Date): boolean {
    const unseenMs = Math.min(now.getTime() - outage.seenAt.getTime(), performance.now() - startedAt);
    return !outage.endedAt && (unseenMs > FORGET_AFTER_MS || (seenAgents !== config.agents && !isInUse(outage)));
  }

  /** Writes down what has been noted, and gives the outages as they then are. */
  async function update(): Promise<Outages> {
    const known = await readOutages(store);
    const readAt = performance.now();
    const { agents } = config;
    const forgotten = known.outages.filter((outage) => isForgotten(outage, known.now));
    for (const outage of forgotten) await dropOutage(store, outage);
    seenAgents = agents;

    let hasChanged = forgotten.length > 0;
    for (const [key, entry] of [...noted]) {
      const at = new Date(known.now.getTime() + entry.at - readAt);
      if (await recordSighting(store, known, entry.sighting, at)) hasChanged = true;
      if (noted.get(key) === entry) noted.delete(key);
    }
    return hasChanged ? readOutages(store) : known;
  }

  /** Calls each failing model that nobody has called lately, so that its recovery is seen without an asker. */
  function tryFailingModels({ now, outages }: Outages): void {
    const idle = outages.filter((each) => !each.endedAt && now.getTime() - each.seenAt.getTime() >= TRY_AGAIN_AFTER_MS);
    for (const trial of idle.length > 0 ? trials() : []) {
      const key = subjectKey(trial);
      if (trying.has(key) || noted.has(key) || !idle.some((outage) => subjectKey(outage) === key)) continue;
      const done = withDeadline({ timeoutMs: TRIAL_TIMEOUT_MS, signal }, trial.run)
        .catch((err: unknown) => log.debug({ err }, 'A model still fails'))
        .finally(() => trying.delete(key));
      trying.set(key, done);
    }
  }

  const checker = repeat(
    { name: 'check for outages', everyMs: CHECK_EVERY_MS, isChore: true, log, signal },
    async () => {
      const links = await connections(store);
      const samples = [
        ...sampleMessengers(own.messengers(), links, expected()),
        ...(own.groups?.() ?? []),
        ...sampleServers(engine?.mcp.status() ?? []),
        ...(await sampleDisk(config.state.dataDir)),
      ];
      for (const sample of samples) note(sample);
      const known = await update();
      await tellDesks(store, config, known, links);
      tryFailingModels(known);
    },
  );

  return {
    engine,
    async stop() {
      stopping.abort();
      await checker.done;
      await Promise.all(trying.values());
    },
  };
}
