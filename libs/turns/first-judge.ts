import { TimeoutError } from '../core/time.js';
import { ModelError, mayPass } from '../models/model.js';
import { HANG_MS } from '../store/pauses.js';
import { type Judge, unusable } from '../verify/judge.js';
import type { TurnContext } from './context.js';
import { beginCall } from './pausable-call.js';

/** Jev never gets the time that makes another model's call a hang. With less than this, the turn was just short of time. */
const JEV_HANG_MS = 5000;

/** Jev, where the LLM judge stands in for it. The fleet can pause it, but its trouble is never the turn's. */
export const pausableJev = (context: TurnContext, jev: Judge): Judge => ({
  name: jev.name,
  async judge(given, signal) {
    const attempt = await beginCall(context, jev.name, { hasFailed: false, mayTryEarly: false });
    if ('pausedForMs' in attempt) return { verdict: unusable('Jev is paused, since it has been failing.') };
    const judgment = await jev.judge(given, signal).catch(async (error: unknown) => {
      const tookMs = attempt.tookMs();
      if (error instanceof TimeoutError && tookMs >= JEV_HANG_MS)
        await attempt.failed({ isTelling: true, tookMs: HANG_MS });
      if (error instanceof ModelError && mayPass(error))
        await attempt.failed({ isTelling: true, retryAfterMs: error.retryAfterMs, tookMs });
      throw error;
    });
    // Without a usage, the case was one that Jev cannot be sent.
    if (judgment.usage) await attempt.worked();
    return judgment;
  },
});
