import { textOf, textPart } from '../../core/messages.js';
import type { Model } from '../../models/model.js';
import type { Usage } from '../evidence.js';
import { usageOfCall } from './events.js';
import type { AgentTask } from './task.js';

const DONE = 'DONE';

const ROLE = `You play a person who is chatting with an assistant. You are given JSON: your part, and the chat so far.
Write only your next message. Tell the assistant no more than it needs or asks for, and invent no facts.
Once you have what you came for, or are sure that you will not get it, write exactly ${DONE}.`;

/** A message, and what the person received in reply. */
export interface Exchange {
  you: string;
  assistant: string;
}

/** Has no `text` when the person has finished. */
export interface Move {
  text?: string;
  usage?: Usage;
}

/** The user sees the chat as a person would, and never the task's rules. */
export async function nextMove(
  { says, plays, turns }: AgentTask['user'],
  chat: readonly Exchange[],
  model: Model | undefined,
  signal: AbortSignal,
): Promise<Move> {
  if (says || !model) return { text: says?.[chat.length] };
  if (chat.length >= turns) return {};
  const messages = [{ role: 'user' as const, content: [textPart(JSON.stringify({ part: plays, chat }))] }];
  const { content, usage } = await model.complete({ system: ROLE, messages, tools: [] }, signal);
  const text = textOf(content).trim();
  const isDone = text === '' || text.replace(/\.$/, '') === DONE;
  return { text: isDone ? undefined : text, usage: usageOfCall(usage) };
}
