import { z } from 'zod';
import type { Log } from '../core/log.js';
import { TimeoutError, withDeadline } from '../core/time.js';
import { DECISIONS } from './decisions.js';
import type { DecidingEvents, DecidingHook, Decisions, HookScope, ObservedEvents, ObservingHook } from './events.js';

const HOOK_TIMEOUT_MS = 10_000;

export interface LoadedHook {
  name: string;
  /** The name of its file. */
  source: string;
  call(event: object, signal: AbortSignal): unknown;
}

/** The hook threw, timed out or returned nonsense. Every caller takes this as its strictest decision. */
export interface HookFailure {
  action: 'failed';
  reason: string;
}

export interface Decider<Name extends DecidingHook> {
  source: string;
  /** Gives nothing when the hook has no opinion. Rejects only when the turn's signal aborts. */
  decide(event: DecidingEvents[Name]): Promise<Decisions[Name] | HookFailure | undefined>;
}

/** The operator's hooks, for one turn. */
export interface Hooks {
  /** In the order of the config. */
  deciders<Name extends DecidingHook>(name: Name): Decider<Name>[];
  /** An observer's failure is only logged. */
  observe<Name extends ObservingHook>(name: Name, event: ObservedEvents[Name]): Promise<void>;
}

export function hooksFor(
  loaded: readonly LoadedHook[],
  scope: HookScope,
  { log, signal, timeoutMs = HOOK_TIMEOUT_MS }: { log: Log; signal?: AbortSignal; timeoutMs?: number },
): Hooks {
  // A hook gets a copy, so that its decision is the only way in which it can change anything.
  const call = (hook: LoadedHook, event: object): Promise<unknown> =>
    withDeadline({ timeoutMs, signal }, (deadline) => hook.call(structuredClone({ ...scope, ...event }), deadline));

  function failure({ name, source }: LoadedHook, err: unknown): HookFailure {
    const what =
      err instanceof TimeoutError ? 'timed out' : err instanceof z.ZodError ? 'returned no valid decision' : 'threw';
    const reason = `The ${name} hook in ${source} ${what}.`;
    log.error({ err }, reason);
    return { action: 'failed', reason };
  }

  return {
    deciders: (name) =>
      loaded
        .filter((hook) => hook.name === name)
        .map((hook) => ({
          source: hook.source,
          async decide(event) {
            try {
              const returned = await call(hook, event);
              return returned === undefined ? undefined : DECISIONS[name].parse(returned);
            } catch (error) {
              signal?.throwIfAborted();
              return failure(hook, error);
            }
          },
        })),

    async observe(name, event) {
      for (const hook of loaded.filter((each) => each.name === name)) {
        await call(hook, event).catch((error: unknown) => signal?.aborted || failure(hook, error));
      }
    },
  };
}
