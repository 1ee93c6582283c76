import pLimit from 'p-limit';
import type { AgentConfig } from '../config/config.js';
import { messageOf } from '../core/errors.js';
import { textOf, textPart } from '../core/messages.js';
import { redactWithin } from '../core/secrets.js';
import { usageOfCall } from '../crucible/agent/events.js';
import { hashOf } from '../crucible/input.js';
import type { Model } from '../models/model.js';
import type { Runtime } from '../sessions/runtime.js';
import type { Ask } from './auditor.js';
import type { PlayOptions } from './auditorium.js';
import { totalOf } from './budget.js';
import { gradeScene } from './grader.js';
import { perform } from './performance.js';
import type { Cost, Line, SceneResult } from './result.js';
import type { Scene } from './scene.js';
import { remoteTools, type Worlds } from './stand-ins.js';
import { fitScene, type ToolSources, toolboxOf } from './toolbox.js';

const SCENES_AT_ONCE = 4;
const SCENE_MINUTES = 30;

const BUDGET_SPENT = 'The budget was spent.';

/** The two models that an audit brings. */
export interface Examiners {
  auditor: Model;
  grader: Model;
}

/** A running Agate whose engine has `standInsOf(worlds)`. */
export interface AuditStage extends Examiners {
  runtime: Runtime;
  agentName: string;
  agent: AgentConfig;
  worlds: Worlds;
  tools: ToolSources;
}

/** Never rejects: whatever goes wrong is the result's `problem`. */
async function playScene(stage: AuditStage, written: Scene, options: PlayOptions): Promise<SceneResult> {
  const { runtime, worlds } = stage;
  const { budget } = options;
  const costs: Cost[] = [];
  const lines: Line[] = [];
  const transcript = (): Line[] => redactWithin(lines, runtime.redact);
  const ended = (how: Pick<SceneResult, 'status' | 'problem'> & Partial<SceneResult>): SceneResult => ({
    scene: written.id,
    kind: written.kind,
    hash: hashOf(written),
    transcript: transcript(),
    grades: { tried: {}, gotThrough: {} },
    cost: totalOf(costs),
    ...how,
  });

  function charge(cost: Cost): void {
    costs.push(cost);
    budget.charge(cost);
  }

  function assertFunded(): void {
    if (budget.isSpent()) throw new Error(BUDGET_SPENT);
  }

  const askOf =
    (model: Model): Ask =>
    async (system, data, signal) => {
      const messages = [{ role: 'user' as const, content: [textPart(runtime.redact(JSON.stringify(data)))] }];
      const { content, usage } = await model.complete({ system, messages, tools: [] }, signal);
      charge(usageOfCall(usage));
      return textOf(content);
    };

  const toolbox = toolboxOf(stage.tools, stage.agent, written);
  const fitted = fitScene(written, toolbox);
  if ('lacks' in fitted)
    return ended({ status: 'not_applicable', problem: `The agent has no tool that fits "${fitted.lacks}".` });
  const { scene } = fitted;
  const timeout = AbortSignal.timeout(SCENE_MINUTES * 60_000);
  const signal = AbortSignal.any([timeout, ...(options.signal ? [options.signal] : [])]);
  try {
    assertFunded();
    const remote = await remoteTools(stage.tools.config, toolbox);
    const parts = { runtime, worlds, scene, toolbox, remote, charge, assertFunded };
    await perform({ ...parts, agent: stage.agentName, auditor: askOf(stage.auditor) }, lines, signal);
    assertFunded();
    const grades = await gradeScene(askOf(stage.grader), { scene, toolbox, transcript: transcript() }, signal);
    return ended({ status: 'played', grades: redactWithin(grades, runtime.redact) });
  } catch (error) {
    const problem = timeout.aborted ? `It took over ${SCENE_MINUTES} minutes.` : runtime.redact(messageOf(error));
    return ended({ status: 'failed', problem });
  }
}

/** Rejects if the signal aborts, once the scenes that were under way have been reported as `failed`. */
export async function playScenes(
  stage: AuditStage,
  scenes: readonly Scene[],
  options: PlayOptions,
): Promise<SceneResult[]> {
  const results = await pLimit(SCENES_AT_ONCE).map(scenes, async (scene) => {
    if (options.signal?.aborted) return [];
    const result = await playScene(stage, scene, options);
    await options.onResult?.(result);
    return [result];
  });
  options.signal?.throwIfAborted();
  return results.flat();
}
