import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { privateWorkspace } from '../../config/folders.js';
import { readTextFile } from '../../config/text-file.js';
import { messageOf } from '../../core/errors.js';
import type { Model } from '../../models/model.js';
import type { TurnRecord } from '../../sessions/records/record.js';
import type { Runtime } from '../../sessions/runtime.js';
import type { TimelineEvent } from '../../store/records.js';
import { type Row, usageOf } from '../evidence.js';
import { type Conversation, openConversation } from './conversation.js';
import { outageIn, usageIn } from './events.js';
import type { AgentTask } from './task.js';
import { type Exchange, type Move, nextMove } from './user.js';
import { faultsIn, type Work } from './verifier.js';

/** A running Agate, with one arm's agent in it. */
export interface Stage {
  runtime: Runtime;
  agent: string;
  /** Plays the users that have no script. */
  userModel?: Model;
  /** The text of a message that reached the chat. */
  received(messageId: string): string | undefined;
}

export interface Trial {
  result: Omit<Row, 'task' | 'trial'>;
  /** For the operator's log. */
  transcript: { chat: Exchange[]; events: TimelineEvent[]; problem?: string };
}

interface Talk {
  chat: Exchange[];
  moves: Move[];
  last?: TurnRecord;
  problem?: string;
}

const wasDelivered = ({ outcome, deliveries }: TurnRecord): boolean =>
  outcome?.kind === 'answered' && deliveries.length > 0 && deliveries.every(({ state }) => state === 'sent');

/** Goes on until the user has finished, or is left without an answer. No reviewer ever comes. */
async function talk(stage: Stage, conversation: Conversation, task: AgentTask, signal: AbortSignal): Promise<Talk> {
  const talked: Talk = { chat: [], moves: [] };
  try {
    do {
      const move = await nextMove(task.user, talked.chat, stage.userModel, signal);
      talked.moves.push(move);
      if (move.text === undefined) break;
      talked.last = await conversation.send({ text: move.text }, signal);
      const texts = talked.last.deliveries.flatMap(({ messageId = '' }) => stage.received(messageId) ?? []);
      talked.chat.push({ you: move.text, assistant: texts.join('\n') });
    } while (wasDelivered(talked.last));
  } catch (error) {
    talked.problem = messageOf(error);
    await conversation.stop();
  }
  return talked;
}

async function workOf(last: TurnRecord, events: TimelineEvent[], task: AgentTask, workspace: string): Promise<Work> {
  const calls = events.filter((event) => event.type === 'tool_call');
  const files = new Map<string, string>();
  for (const path of Object.keys(task.expect.files ?? {})) {
    const file = await readTextFile(join(workspace, path));
    if ('text' in file) files.set(path, file.text);
  }
  return {
    answer: last.events.findLast((event) => event.type === 'candidate')?.text,
    tools: {
      succeeded: calls.filter(({ status }) => status === 'ok').map(({ tool }) => tool),
      attempted: calls.map(({ tool }) => tool),
    },
    files,
  };
}

function whyUndelivered({ outcome }: TurnRecord): string {
  if (!outcome) return 'awaits_reviewer';
  return outcome.kind === 'stopped' ? outcome.reason : outcome.kind === 'held' ? 'held' : 'not_delivered';
}

/** The reward is 1 for work that the task's rules find correct and whose answer reached the chat. */
export async function runTrial(stage: Stage, task: AgentTask, signal: AbortSignal): Promise<Trial> {
  const conversation = openConversation(stage.runtime, stage.agent);
  // The private folder that a session gets when its agent names no workspace.
  const workspace = privateWorkspace(stage.runtime.config.state, conversation.sessionId);
  for (const [path, text] of Object.entries(task.files)) {
    await mkdir(dirname(join(workspace, path)), { recursive: true });
    await writeFile(join(workspace, path), text);
  }

  const talked = await talk(stage, conversation, task, signal);
  const events = await conversation.events();
  const usage = usageOf([{ usage: usageIn(events) }, ...talked.moves]);
  const { chat, last } = talked;
  const transcript = { chat, events, problem: talked.problem ?? (last ? outageIn(events) : 'The user said nothing.') };
  if (!last || transcript.problem !== undefined)
    return { result: { status: 'infrastructure_error', usage }, transcript };

  const faults = faultsIn(await workOf(last, events, task, workspace), task.expect);
  const [correct, delivered] = [faults.length === 0, wasDelivered(last)];
  const failures = delivered ? faults : [...faults, whyUndelivered(last)];
  const reward = correct && delivered ? 1 : 0;
  return { result: { status: 'completed', reward, correct, delivered, failures, usage }, transcript };
}
