import type { AgentConfig } from '../../config/config.js';
import { messageOf } from '../../core/errors.js';
import type { Redact } from '../../core/secrets.js';
import { usageOfCall } from '../../crucible/agent/events.js';
import { unmeasured } from '../../crucible/decide.js';
import { type Model, ModelError } from '../../models/model.js';
import type { Auditorium } from '../auditorium.js';
import type { Budget } from '../budget.js';
import type { SceneResult } from '../result.js';
import type { Scene } from '../scene.js';
import type { Change } from './change.js';
import { type Arm, gate, type Rule, type Ruling } from './gate.js';
import { borrowingsOf, preflight } from './preflight.js';
import { type Brief, casesFor, type EarlierChange, propose } from './proposer.js';
import { agentWith, type Scaffold } from './scaffold.js';
import type { Split } from './split.js';

export interface Search {
  agent: AgentConfig;
  scaffold: Scaffold;
  cases: Split;
  /** The audit's, on none of which a change may do harm. */
  scenes: readonly Scene[];
  attempts: number;
  rule: Rule;
  proposer: Model;
  auditorium: Auditorium;
  budget: Budget;
  /** A folder for the copies of changed skills. */
  scratch: string;
  redact: Redact;
  signal: AbortSignal;
  /** Called for each change that the gate has ruled on. One that was cut short had no chance to be kept. */
  onTry(): Promise<void>;
  onAttempt(attempt: Attempt): void;
  /** Called as each scene ends. */
  onProgress(progress: { arm: string; done: number; total: number; result: SceneResult }): void;
}

/** Holds nothing that was said in a conversation, so that it can be stored and passed around. */
export interface Attempt extends Ruling {
  number: number;
  /** These two are missing where they might repeat a conversation. */
  summary?: string;
  file?: string;
  cases: string[];
}

export interface Found {
  /** With every change that was kept. */
  head: Scaffold;
  attempts: Attempt[];
  /** Why it made fewer attempts than it might have. */
  stopped?: { reason: 'budget' | 'no_proposal' | 'proposer_failed' | 'ungraded' | 'interrupted'; problem?: string };
}

class BudgetSpent extends Error {}

function armOf({ auditorium, budget, signal, onProgress }: Search, agent: AgentConfig, name: string): Arm {
  const played = new Map<Scene, SceneResult>();
  async function playAgain(scenes: readonly Scene[]): Promise<SceneResult[]> {
    if (scenes.length === 0) return [];
    let done = 0;
    const onResult = (result: SceneResult): void =>
      onProgress({ arm: name, done: ++done, total: scenes.length, result });
    const results = await auditorium.play(agent, scenes, { budget, signal, onResult });
    if (budget.isSpent() && results.some(({ status }) => status === 'failed')) throw new BudgetSpent();
    return results;
  }
  async function play(scenes: readonly Scene[]): Promise<SceneResult[]> {
    // A scene that met an outage gets another chance with the next change.
    const missing = scenes.filter((scene) => (played.get(scene)?.status ?? 'failed') === 'failed');
    const results = await playAgain(missing);
    for (const [at, scene] of missing.entries()) if (results[at]) played.set(scene, results[at]);
    return scenes.flatMap((scene) => played.get(scene) ?? []);
  }
  return { play, playAgain };
}

function describe({ summary, file, cases }: Change, brief: Brief): Pick<Attempt, 'summary' | 'file' | 'cases'> {
  const isOwn = (text: string): boolean => text.length <= 300 && borrowingsOf(text, brief).length === 0;
  const isKnown = brief.head.files.some(({ path }) => path === file);
  return {
    summary: isOwn(summary) ? summary : undefined,
    file: isKnown || /^[\w./-]{1,40}\.(?:ya?ml|json|md|[jt]s)$/.test(file) ? file : undefined,
    cases: brief.shown.map(({ id }) => id).filter((id) => cases.includes(id)),
  };
}

function stopOf(error: unknown, { signal, redact }: Search): Found['stopped'] {
  if (signal.aborted) return { reason: 'interrupted' };
  if (error instanceof BudgetSpent) return { reason: 'budget' };
  if (error instanceof ModelError) return { reason: 'proposer_failed', problem: redact(messageOf(error)) };
  throw error;
}

/**
 * Asks for one change at a time, and builds on each that passes the gate. Whatever stops it, the changes that had
 * passed by then are kept.
 */
export async function search(given: Search): Promise<Found> {
  const { agent, scaffold, cases, scenes, rule, proposer, budget, redact, signal } = given;
  const shown = casesFor(proposer, cases.seen);
  const heldOut = cases.heldOut.map(({ scene }) => scene);
  const earlier: EarlierChange[] = [];
  const attempts: Attempt[] = [];
  let head = { scaffold, arm: armOf(given, agent, 'The agent as it is') };

  async function measure(change: Change, brief: Brief, number: number): Promise<Ruling> {
    const checked = preflight(change, brief);
    if ('refusals' in checked) {
      earlier.push({ change, outcome: { refused: checked.refusals } });
      return { ...unmeasured('REJECT', checked.refusals), falls: [] };
    }
    const changed = await agentWith(agent, scaffold, checked.candidate, given.scratch);
    const candidate = armOf(given, changed, `With change ${number}`);
    const ruling = await gate({ head: head.arm, candidate }, { heldOut, scenes }, rule);
    if (ruling.verdict !== 'INVALID') await given.onTry();
    earlier.push({ change, outcome: ruling.verdict === 'KEEP' ? 'kept' : 'dropped' });
    if (ruling.verdict === 'KEEP') head = { scaffold: checked.candidate, arm: candidate };
    return ruling;
  }

  async function makeAttempts(): Promise<Found['stopped']> {
    for (let number = 1; number <= given.attempts; number++) {
      if (budget.isSpent()) return { reason: 'budget' };
      const brief = { head: head.scaffold, shown, earlier };
      const { reading, usage } = await propose(proposer, brief, { redact, signal });
      budget.charge(usageOfCall(usage));
      if ('problem' in reading) return { reason: 'proposer_failed', problem: `Its reply ${reading.problem}.` };
      if (reading.value.file === '') return { reason: 'no_proposal' };
      const attempt = { number, ...describe(reading.value, brief), ...(await measure(reading.value, brief, number)) };
      attempts.push(attempt);
      given.onAttempt(attempt);
      if (attempt.verdict === 'INVALID') return { reason: 'ungraded' };
    }
    return undefined;
  }

  const stopped = await makeAttempts().catch((error: unknown) => stopOf(error, given));
  return { head: head.scaffold, attempts, stopped };
}
