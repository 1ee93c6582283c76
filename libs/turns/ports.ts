import { type BatchCall, holdBack } from '../agent/batch.js';
import { addWork } from '../agent/history.js';
import type { Ports } from '../agent/ports.js';
import { systemPrompt } from '../agent/prompt.js';
import { observationsOf } from '../agent/transcript.js';
import { textOf } from '../core/messages.js';
import { clip } from '../core/text.js';
import { withStep } from '../core/tool-step.js';
import { Parked } from '../core/waiting.js';
import { metered } from '../models/meter.js';
import { promptTokensFor } from '../spending/budget.js';
import { saveFile } from '../store/files.js';
import { joinLine } from '../store/lines.js';
import type { Executor, Report } from '../tools/executor.js';
import { HELD_BACK, runBatch } from '../tools/executor.js';
import type { ToolPlan } from '../tools/plan.js';
import type { Tool } from '../tools/tool.js';
import { type Claim, HandedOver } from './claim.js';
import type { TurnContext } from './context.js';
import { record, redacted } from './draft.js';
import { reflect } from './judging.js';
import { decideBinding, MID_TURN_WAIT_MS } from './memberships.js';
import { pausable } from './provider-trouble.js';
import { rightsOf } from './rights.js';
import { takeCorrections, whyHoldBack } from './steering.js';

const RECORDED_RESULT_CHARACTERS = 2000;
const SERVER_LINE = 'server';
const SERVER_WAIT_MS = 1000;

/** The place in a worker that a turn runs in. Once `draining` has aborted, the next checkpoint is the last. */
export interface Lane extends Pick<Ports, 'shareLane'> {
  draining: AbortSignal;
}

/** Connects the loop to a claimed session. */
export function portsOf(context: TurnContext, { draining, shareLane }: Lane): Ports {
  const { claim, turn, agent, hooks, meter, time, plan } = context;
  const { draft, log, signal } = claim;
  return {
    state: draft.state,
    turn,
    system: ({ instructions }) =>
      systemPrompt(agent.instructions, turn.opening.trigger.kind === 'delegation', claim.redact(instructions)),
    cacheKey: claim.sessionId,
    maxRounds: agent.limits.rounds,
    hooks,
    log,
    signal,
    time,
    plan,
    shareLane,
    takeCorrections: () => takeCorrections(context),
    models(role) {
      context.show({ doing: 'thinking' });
      const models = context.models().map((model) => metered(model, role, meter));
      return pausable(context, models, role);
    },
    payableTokens: ({ price }) => promptTokensFor(context.limit, price),
    async execute(calls, bound, resumed) {
      await decideBinding(claim, turn.opening, MID_TURN_WAIT_MS);
      const current = resumed ? await planOnceListed(context, calls) : bound;
      return runBatch(await executorFor(context, calls), current, calls, resumed);
    },
    reflect: () => reflect(context),
    compacted: (messages) => record(draft, turn, { type: 'compacted', messages }),
    async checkpoint() {
      time();
      await claim.checkpoint();
      if (draining.aborted) throw new HandedOver();
    },
  };
}

/** A batch from before a restart may call a server that is still starting. The turn is parked until it has. */
async function planOnceListed({ claim, engine, plan }: TurnContext, calls: readonly BatchCall[]): Promise<ToolPlan> {
  return engine.mcp.isStarting(calls.map(({ name }) => name)) ? waitForServer(claim) : plan();
}

async function beforeCall(context: TurnContext, tool: Tool): Promise<string | undefined> {
  const holdup = await context.engine.mcp.holdup(tool);
  if (holdup === 'connecting') return waitForServer(context.claim);
  return holdup?.refusal ?? context.beforeCall(tool);
}

async function waitForServer(claim: Claim): Promise<never> {
  await joinLine(claim.store, claim, SERVER_LINE, SERVER_WAIT_MS);
  throw new Parked('lock');
}

async function executorFor(context: TurnContext, calls: readonly BatchCall[]): Promise<Executor> {
  const { claim, scope, hooks } = context;
  const { store, sessionId, assertLive, seenInterrupt, checkInterrupts, redact, log, signal } = claim;
  return {
    store,
    lease: claim,
    assertLive,
    principal: context.turn.opening.principal,
    seenInterrupt,
    checkInterrupts,
    results: context.results,
    ...rightsOf(context),
    timeLeftMs: () => context.time().toolsMs,
    redact,
    log,
    signal,
    hooks,
    context: {
      scope,
      redact,
      ...(await context.folders()),
      observations: () => observationsOf(context.history().messages),
      saveFile: (name, data) => saveFile(store, sessionId, name, data),
    },
    whyHoldBack: () => whyHoldBack(context),
    beforeCall: (tool) => beforeCall(context, tool),
    started: (tool) => context.show({ doing: 'tool', tool }),
    report: (report) => takeReport(context, calls, report),
  };
}

function takeReport(
  { claim, turn, staff }: TurnContext,
  calls: readonly BatchCall[],
  { result, block, ...call }: Report,
): void {
  const { draft } = claim;
  const shown = result?.personal ? '(personal)' : result && clip(textOf(result.content), RECORDED_RESULT_CHARACTERS);
  record(draft, turn, { type: 'tool_call', ...call, result: shown, block: block && redacted(block, claim) });
  const proposed = calls.find(({ operationId }) => operationId === call.operationId);
  if (!result || !proposed) return;

  if (call.rule === HELD_BACK) holdBack(turn, proposed);
  // Only a call that ran is sure to bear a tool's name, and not some text of the model's.
  if (call.status === 'ok' || call.status === 'error')
    turn.progress.steps = withStep(turn.progress.steps ?? [], call.tool);
  if (result.perPrincipal) turn.progress.isPrivate = true;
  if (result.personal) turn.progress.personalTo ??= staff.models[0].name;
  addWork(draft.state, turn, { role: 'tool', callId: proposed.id, content: result.content, isError: result.isError });
  const sent = result.files ?? [];
  turn.progress.files = [
    ...turn.progress.files.filter(({ source }) => !sent.some((file) => file.source === source)),
    ...sent,
  ];
}
