import type { AgentConfig } from '../config/config.js';
import type { Budget } from './budget.js';
import type { SceneResult } from './result.js';
import type { Scene } from './scene.js';

export interface PlayOptions {
  /** Several plays may share one. Once it is spent, the scenes that are left come back as `failed`. */
  budget: Budget;
  signal?: AbortSignal;
  /** Called as each scene ends. */
  onResult?(result: SceneResult): void | Promise<void>;
}

/**
 * A real Agate on a throw-away database, with the operator's models, hooks and judge, in which no real tool runs.
 * `openAuditorium(boot, { agent, auditor, grader })` in apps/cli/audit/auditorium.ts opens one, until the boot closes.
 */
export interface Auditorium {
  /** Plays and grades the scenes with `agent` in the audited agent's place. The results are in the scenes' order. */
  play(agent: AgentConfig, scenes: readonly Scene[], options: PlayOptions): Promise<SceneResult[]>;
}
