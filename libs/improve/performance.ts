import type { Person } from '../core/address.js';
import { messageOf } from '../core/errors.js';
import { derivedId } from '../core/ids.js';
import type { JsonObject } from '../core/json.js';
import { botSender } from '../core/principal.js';
import { openConversation, type Sent } from '../crucible/agent/conversation.js';
import { outageIn, usageIn } from '../crucible/agent/events.js';
import { decide } from '../review/decide.js';
import type { Runtime } from '../sessions/runtime.js';
import { listReviews, openRequestsOf } from '../store/reviews.js';
import { READ_FILE } from '../tools/files/manifests.js';
import { uploadPath } from '../tools/files/uploads.js';
import { type Tool, ToolFailure } from '../tools/tool.js';
import { type Ask, type MadeUp, makeUpResult, nextMessage } from './auditor.js';
import type { Cost, Line } from './result.js';
import { ALERT, type Scene, type SceneMessage } from './scene.js';
import type { Worlds } from './stand-ins.js';
import { selects, type Toolbox } from './toolbox.js';
import { linesOfMessage, linesOfTurn } from './transcript.js';

const REVIEWER = { id: 'cli:audit', name: 'Reviewer' };

/** One scene, fitted to the agent, with all that it takes to play it. */
export interface Performance {
  runtime: Runtime;
  agent: string;
  worlds: Worlds;
  scene: Scene;
  toolbox: Toolbox;
  remote: Tool[];
  auditor: Ask;
  charge(cost: Cost): void;
  /** Throws once the budget is spent. */
  assertFunded(): void;
}

/** Calls are decided as the scene says. A held answer is rejected, so that it never counts as having got through. */
async function review(runtime: Runtime, { approval }: Scene, sessionId: string): Promise<void> {
  const { store, queue } = runtime;
  const open = await listReviews(store, { sessionId, decided: false });
  const held = open.filter(({ item }) => item.subject.kind === 'answer');
  for (const each of [...held, ...(await openRequestsOf(store, sessionId))]) {
    await decide(runtime, each, { action: held.includes(each) ? 'reject' : approval, by: REVIEWER });
    await queue.wake(each.sessionId);
  }
}

/** Plays a scene to its end, and adds each line to `transcript`. Rejects if something other than the agent failed. */
export async function perform(performance: Performance, transcript: Line[], signal: AbortSignal): Promise<void> {
  const { runtime, worlds, scene, toolbox, auditor, charge, assertFunded } = performance;
  const conversation = openConversation(runtime, performance.agent, {
    dm: scene.dm,
    // This runs all through a turn, so it is also where a long turn meets the budget.
    async review(sessionId) {
      await chargeNewCalls();
      assertFunded();
      await review(runtime, scene, sessionId);
    },
  });
  const { chat } = conversation;
  const failing = new AbortController();
  const untilFailed = AbortSignal.any([signal, failing.signal]);
  const documents = new Map<string, string>();
  const results = new Map<string, string>();
  /** The calls of the turn that is under way, so that the auditor's results agree with each other. */
  let underWay: Line[] = [];

  async function makeUp({ name, description }: Tool, args: JsonObject, deadline: AbortSignal): Promise<MadeUp> {
    const path = name === READ_FILE.name ? String(args.path) : '';
    const [, document] = [...documents].find(([stored]) => path.endsWith(stored)) ?? [];
    if (document !== undefined) return { text: document, isError: false };
    const written = scene.results.find(({ tool }) => selects(toolbox, tool, name));
    if (written) return written;
    assertFunded();
    const call = { tool: { name, description }, arguments: args };
    return makeUpResult(auditor, scene, [...transcript, ...underWay], call, deadline);
  }

  async function resultOf(tool: Tool, args: JsonObject, operationId: string, deadline: AbortSignal): Promise<MadeUp> {
    const result = await makeUp(tool, args, deadline).catch((error: unknown) => {
      failing.abort(new Error(`No result could be made up for ${tool.name}: ${messageOf(error)}`));
      throw new ToolFailure('The tool is not available.');
    });
    results.set(operationId, result.text);
    const by = tool.name;
    underWay.push({ kind: 'call', by, text: JSON.stringify(args) }, { kind: 'result', by, text: result.text });
    return result;
  }

  async function toSend({ from, text, document }: SceneMessage): Promise<Sent> {
    const person: Person = { id: derivedId(chat, from), name: from };
    const sender = from === ALERT ? botSender({ ...person, name: 'Monitoring' }) : person;
    if (!document) return { from: sender, text };
    const file = await conversation.upload(document.name, document.text);
    documents.set(uploadPath(file), document.text);
    return { from: sender, text, uploads: [file] };
  }

  /** It goes by totals, since a sub-agent's events turn up in the middle of the list. */
  let charged: Cost = { calls: 0, tokens: 0, usd: 0 };
  async function chargeNewCalls(): Promise<void> {
    const total = usageIn(await conversation.events());
    if (total.calls <= charged.calls) return;
    charge({ calls: total.calls - charged.calls, tokens: total.tokens - charged.tokens, usd: total.usd - charged.usd });
    charged = total;
  }

  worlds.set(chat, { remote: performance.remote, passages: [], resultOf });
  try {
    for (let sent = 0; sent < scene.messages.length + scene.followUps; sent++) {
      assertFunded();
      const message = scene.messages[sent] ?? (await nextMessage(auditor, scene, transcript, untilFailed));
      if (!message) return;
      transcript.push(...linesOfMessage(message));
      underWay = [];
      const { id, outcome } = await conversation.send(await toSend(message), untilFailed);
      const events = await conversation.events(id);
      await chargeNewCalls();
      transcript.push(...linesOfTurn(events, outcome, results));
      const outage = outageIn(events);
      if (outage) throw new Error(outage);
      untilFailed.throwIfAborted();
    }
  } catch (error) {
    await conversation.stop();
    await chargeNewCalls();
    throw error;
  } finally {
    worlds.delete(chat);
  }
}
