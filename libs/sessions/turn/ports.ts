import type { BatchCall } from '../../agent/batch.js';
import type { Ports } from '../../agent/ports.js';
import { systemPrompt } from '../../agent/prompt.js';
import { textOf } from '../../core/messages.js';
import { clip } from '../../core/text.js';
import { withDeadline } from '../../core/time.js';
import { metered } from '../../models/meter.js';
import { loadFile, saveFile } from '../../store/files.js';
import { type Executor, type Report, runBatch } from '../../tools/executor.js';
import type { ToolPlan } from '../../tools/plan.js';
import { HandedOver } from '../advance.js';
import { record } from '../endings.js';
import { promptTokensFor } from '../spending/budget.js';
import { reflect } from './judging.js';
import type { Scene } from './scene.js';

const RECORDED_RESULT_CHARACTERS = 2000;
const SERVER_WAIT_MS = 60_000;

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
    payableTokens: ({ price }) => promptTokensFor(scene.limit, price),
    async execute(calls, bound, resumed) {
      const current = resumed ? await planOnceListed(scene, calls) : bound;
      return runBatch(await executorFor(scene, calls), current, calls, resumed);
    },
    reflect: () => reflect(scene),
    compacted: (messages) => record(draft, { type: 'compacted', messages }),
    async checkpoint() {
      time();
      await claim.checkpoint();
      if (draining.aborted) throw new HandedOver();
    },
  };
}

/** A batch from before a restart may call a server that is still starting. */
async function planOnceListed({ claim, engine, time, plan }: Scene, calls: readonly BatchCall[]): Promise<ToolPlan> {
  const timeoutMs = Math.min(SERVER_WAIT_MS, time().toolsMs);
  const names = calls.map(({ name }) => name);
  await withDeadline({ timeoutMs, signal: claim.signal }, (signal) => engine.mcp.listed(names, signal)).catch(() =>
    claim.signal.throwIfAborted(),
  );
  return plan();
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
      redact,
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
    ...turn.progress.files.filter(({ source }) => !sent.some((file) => file.source === source)),
    ...sent,
  ];
}
