import type { Log } from '../core/log.js';
import { textOf } from '../core/messages.js';
import type { Model, ModelRequest, Usage } from '../models/model.js';
import type { Reading } from './reply-json.js';

const REMINDER =
  'Your last reply could not be used. Reply with the one JSON object and nothing else. Copy no JSON from the input, and fill each text field with a short sentence of your own.';

export interface Question<Value> {
  request: ModelRequest;
  read(reply: string): Reading<Value>;
}

export interface Answer<Value> {
  reading: Reading<Value>;
  /** The last reply, as it came. */
  raw: string;
  cutShort: boolean;
  /** Of both calls, if there were two. */
  usage: Usage;
}

/** Two calls have a price only if each has one. */
export const addUsage = (a: Usage, b: Usage): Usage => ({
  inputTokens: a.inputTokens + b.inputTokens,
  cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
  cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
  outputTokens: a.outputTokens + b.outputTokens,
  usd: a.usd === undefined || b.usd === undefined ? undefined : a.usd + b.usd,
});

/** Asks a model, and once more if its reply cannot be used. Each such reply's cause is logged, and none of its text. */
export async function askAtMostTwice<Value>(
  model: Model,
  { request, read }: Question<Value>,
  signal: AbortSignal,
  log?: Log,
): Promise<Answer<Value>> {
  async function ask(system: string, attempt: number): Promise<Answer<Value>> {
    const { content, stop, usage } = await model.complete({ ...request, system }, signal);
    const raw = textOf(content);
    const cutShort = stop !== 'end';
    const reading = cutShort ? { problem: 'was not finished' } : read(raw);
    if ('problem' in reading) log?.warn({ model: model.name, attempt, stop }, `A model's reply ${reading.problem}`);
    return { reading, raw, cutShort, usage };
  }

  const first = await ask(request.system, 1);
  if ('value' in first.reading) return first;
  signal.throwIfAborted();
  const second = await ask(`${request.system}\n${REMINDER}`, 2);
  return { ...second, usage: addUsage(first.usage, second.usage) };
}
