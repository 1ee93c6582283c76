import type { Log } from '../core/log.js';
import type { Reflection } from '../core/verdict.js';
import type { Hooks } from '../hooks/hooks.js';
import type { Model } from '../models/model.js';
import type { Wait } from '../tools/executor.js';
import type { ToolPlan } from '../tools/plan.js';
import type { BatchCall } from './batch.js';
import type { TimeLeft } from './guards.js';
import type { OpenTurn, SessionState } from './state.js';

/** All that the loop knows of the world. It changes `state` and `turn` in place, and `checkpoint` saves them. */
export interface Ports {
  state: SessionState;
  turn: OpenTurn;
  system(plan: ToolPlan): string;
  cacheKey: string;
  maxRounds: number;
  hooks: Hooks;
  log: Log;
  signal: AbortSignal;
  time(): TimeLeft;
  /** Throws `Parked` if someone else has a better claim to the turn's lane. */
  shareLane(): Promise<void>;
  /** The models that may be shown this history now, in the order in which they are tried. */
  models(role: 'main' | 'summary'): Model[];
  /** How long a prompt the turn's whole limit pays for. */
  payableTokens(model: Model): number;
  plan(): ToolPlan;
  /** Appends to the history what the asker has said since the last step. */
  takeCorrections(): Promise<void>;
  /** Appends a result to the history for each call that gets one. */
  execute(calls: BatchCall[], plan: ToolPlan, resumed: boolean): Promise<Wait | undefined>;
  /** Gives nothing when it is off, or has failed. */
  reflect(): Promise<Reflection | undefined>;
  compacted(messages: number): void;
  checkpoint(): Promise<void>;
}
