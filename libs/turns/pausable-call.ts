import { askToCall, type Caller, pauseModel, resumeModel } from '../store/pauses.js';
import type { TurnContext } from './context.js';

interface Setback {
  /** Whether it speaks against the model, and not just against this request. */
  isTelling: boolean;
  retryAfterMs?: number;
  tookMs: number;
}

/** One call of a model, whose outcome the fleet has to hear of. */
export interface PausableCall {
  tookMs(): number;
  worked(): Promise<void>;
  failed(setback: Setback): Promise<void>;
}

/** Begins a call, unless the fleet has paused the model. */
export async function beginCall(
  { claim: { config, store, fleet }, engine: { workedAt } }: TurnContext,
  model: string,
  caller: Caller,
): Promise<PausableCall | { pausedForMs: number }> {
  const trial = fleet.pausedModels.has(model) ? await askToCall(store, model, caller) : undefined;
  if (trial && 'pausedForMs' in trial) return trial;
  fleet.pausedModels.delete(model);
  const startedAt = performance.now();

  return {
    tookMs: () => Math.floor(performance.now() - startedAt),
    async worked() {
      workedAt.set(model, performance.now());
      if (trial) await resumeModel(store, model);
    },
    async failed({ isTelling, retryAfterMs: askedMs = 0, tookMs }) {
      // It says little about the model if another call has succeeded meanwhile.
      const isEvidence = isTelling && (workedAt.get(model) ?? 0) < startedAt;
      const retryAfterMs = Math.min(askedMs, config.models.retryForMs);
      if (!isEvidence && retryAfterMs === 0) return;
      const failures = Math.max(trial && isEvidence ? trial.failures : 0, retryAfterMs > 0 ? 1 : 0);
      await pauseModel(store, model, { failures, retryAfterMs, tookMs });
      fleet.pausedModels.add(model);
    },
  };
}
