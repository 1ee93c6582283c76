import type { BatchCall } from '../../agent/batch.js';
import type { Ports } from '../../agent/ports.js';
import { systemPrompt } from '../../agent/prompt.js';
import { textOf } from '../../core/messages.js';
import { clip } from '../../core/text.js';
import { metered } from '../../models/meter.js';
import { loadFile, saveFile } from '../../store/files.js';
import { type Executor, type Report, runBatch } from '../../tools/executor.js';
import { HandedOver } from '../advance.js';
import { record } from '../endings.js';
import { reflect } from './judging.js';
import type { Scene } from './scene.js';

const RECORDED_RESULT_CHARACTERS = 2000;

/** Connects the loop to a claimed session. Once `draining` has aborted, the next checkpoint is the last. */
export function portsOf(scene: Scene, draining: AbortSignal): Ports {
  const { claim, turn, agent, hooks, meter, time, plan } = scene;
  const { draft, log, signal } = claim;
  return {
    state: draft.state,
    turn,
    system: systemPrompt(agent.instructions, turn.opening.entry.parent !== undefined),
    cacheKey: claim.sessionId,
    maxRounds: agent.limits.rounds,
    hooks,
    log,
    signal,
    time,
    plan,
    models(role) {
      claim.show({ doing: 'thinking' });
      return scene.models().map((model) => metered(model, role, meter));
    },
    execute: async (calls, bound, resumed) => runBatch(await executorFor(scene, calls), bound, calls, resumed),
    reflect: () => reflect(scene),
    compacted: (messages) => record(draft, { type: 'compacted', messages }),
    async checkpoint() {
      time();
      await claim.checkpoint();
      if (draining.aborted) throw new HandedOver();
    },
  };
}

async function executorFor(scene: Scene, calls: readonly BatchCall[]): Promise<Executor> {
  const { claim, scope, hooks } = scene;
  const { store, sessionId, draft, assertLive, redact, log, signal } = claim;
  return {
    store,
    lease: claim,
    assertLive,
    taken: draft.taken,
    timeLeftMs: () => scene.time().toolsMs,
    redact,
    log,
    signal,
    hooks,
    context: {
      scope,
      workspace: await scene.workspace(),
      saveFile: (name, data) => saveFile(store, sessionId, name, data),
      loadFile: (id) => loadFile(store, sessionId, id),
    },
    started: (tool) => claim.show({ doing: 'tool', tool }),
    report: (report) => takeReport(scene, calls, report),
  };
}

function takeReport({ claim, turn, engine }: Scene, calls: readonly BatchCall[], { result, ...call }: Report): void {
  const { draft } = claim;
  const shown = result?.personal ? '(personal)' : result && clip(textOf(result.content), RECORDED_RESULT_CHARACTERS);
  record(draft, { type: 'tool_call', ...call, result: shown });
  const callId = calls.find(({ operationId }) => operationId === call.operationId)?.id;
  if (!result || callId === undefined) return;

  draft.state.messages.push({ role: 'tool', callId, content: result.content, isError: result.isError });
  if (result.personal) draft.state.personalTo ??= engine.models[0].name;
  const sent = result.files ?? [];
  turn.progress.files = [
    ...turn.progress.files.filter(({ name }) => !sent.some((file) => file.name === name)),
    ...sent,
  ];
}
