import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { pause, withDeadline } from '../../core/time.js';
import { COMMANDS } from '../channel.js';
import type { Connect } from '../connection.js';
import type { Client } from './client.js';
import { explain, retryAfterMs } from './errors.js';
import type { Receive } from './receive.js';
import { UPDATE_KINDS, type Update, updateSchema } from './update.js';

export interface PollTiming {
  /** How long Telegram may hold a poll open while it has nothing to report. */
  pollSeconds: number;
  /** For one request. A poll gets this on top of the time that it may be held. */
  callTimeoutMs: number;
  /** For the listener to take one batch. */
  storeTimeoutMs: number;
}

const BATCH_SIZE = 100;
const MENU = Object.entries(COMMANDS).map(([command, description]) => ({ command, description }));

/**
 * Long polling. A poll's offset confirms all earlier updates, so it moves only once their whole batch is stored.
 * grammY's own loops move it sooner, and lose messages in a crash.
 */
export function createPoller(client: Client, receive: Receive, log: Log, timing: PollTiming): Connect {
  let offset: number | undefined;
  let notBefore = 0;
  let hasMenu = false;

  function fail(error: unknown): never {
    notBefore = Date.now() + (retryAfterMs(error) ?? 0);
    throw new Error(explain(error));
  }

  async function registerMenu(signal: AbortSignal): Promise<void> {
    try {
      hasMenu = await client.call((api, deadline) => api.setMyCommands(MENU, {}, deadline), { signal });
    } catch (error) {
      if (!signal.aborted) log.warn(`The command menu was not updated; typed commands still work. ${explain(error)}`);
    }
  }

  function poll(timeout: number, signal: AbortSignal): Promise<{ update_id: number }[]> {
    const query = { offset, timeout, limit: BATCH_SIZE, allowed_updates: UPDATE_KINDS };
    const timeoutMs = timeout * 1000 + timing.callTimeoutMs;
    return client.call((api, deadline) => api.getUpdates(query, deadline), { timeoutMs, signal }).catch(fail);
  }

  /** An update that cannot be read never will be, and must not block those behind it. */
  function parse(update: { update_id: number }): Update[] {
    const parsed = updateSchema.safeParse(update);
    if (parsed.success) return [parsed.data];
    const fields = parsed.error.issues.map(({ path }) => path.join('.'));
    log.error({ updateId: update.update_id, fields }, 'Skipped an update of an unknown shape');
    return [];
  }

  return async (up, signal) => {
    if (notBefore > Date.now()) await pause(notBefore - Date.now(), signal);
    const bot = await client.call((api, deadline) => api.getMe(deadline), { signal }).catch(fail);
    if (!hasMenu) void registerMenu(signal);

    // Until the backlog is read, polls return at once, so health need not wait for a quiet one to end.
    let caughtUp = false;
    while (!signal.aborted) {
      const batch = await poll(caughtUp ? timing.pollSeconds : 0, signal);
      await withDeadline({ timeoutMs: timing.storeTimeoutMs, signal }, () => receive(batch.flatMap(parse), bot)).catch(
        (error) => {
          throw new Error(
            `Messages could not be stored, and wait at Telegram. Check the database: ${messageOf(error)}`,
          );
        },
      );
      // A spent offset is dropped: after a quiet week ids restart at random, and it could confirm unread updates.
      const last = batch.at(-1);
      offset = last && last.update_id + 1;
      caughtUp = batch.length < BATCH_SIZE;
      if (caughtUp) up();
      // The workers are woken for this batch before the next request is put together.
      await setImmediate();
    }
  };
}
