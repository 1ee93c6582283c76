// The getUpdates queue: an update stays until a later offset confirms it.
import { ApiError } from './content.js';

export const CONFLICT =
  'Conflict: terminated by other getUpdates request; make sure that only one bot instance is running';

export function createUpdateQueue() {
  let pending = [];
  let nextId = 1000;
  let poller;
  /** The kinds that the last poll to name any asked for. Updates of other kinds are never made. */
  let allowed = [];

  return {
    pending: () => [...pending],

    /** Fails the open poll, if there is one. */
    interrupt: (error) => poller?.end(error),

    /** As after a quiet week, when ids go on from a random one. */
    renumber(id) {
      nextId = id;
    },

    push(fields) {
      const update = { update_id: nextId++, ...fields };
      if (allowed.length === 0 || allowed.some((kind) => kind in fields)) pending.push(update);
      // Deferred, so that updates pushed together arrive in one batch.
      queueMicrotask(() => pending.length > 0 && poller?.end());
      return update;
    },

    /** `signal` aborts when the client hangs up. */
    async poll(params, signal) {
      poller?.end(new ApiError(409, CONFLICT));
      allowed = params.allowed_updates ?? allowed;
      const offset = Number(params.offset ?? 0);
      const limit = Math.min(Math.max(Number(params.limit) || 100, 1), 100);
      const seconds = Math.min(Number(params.timeout) || 0, 50);
      pending = offset < 0 ? pending.slice(offset) : pending.filter((update) => update.update_id >= offset);
      if (pending.length === 0 && seconds > 0) {
        await new Promise((resolve, reject) => {
          const self = {
            end(error) {
              clearTimeout(timer);
              if (poller === self) poller = undefined;
              if (error) reject(error);
              else resolve();
            },
          };
          const timer = setTimeout(self.end, seconds * 1000);
          signal.addEventListener('abort', () => self.end());
          poller = self;
        });
      }
      return pending.slice(0, limit);
    },
  };
}
