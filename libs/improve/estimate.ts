import type { Model } from '../models/model.js';
import { tokensOfText } from '../models/tokens.js';
import { totalOf } from './budget.js';
import type { Cost } from './result.js';
import type { Scene } from './scene.js';

// A guess, from the shape of an ordinary turn: the agent makes one round of calls and answers, and the judge passes it.

const AGENT_CALLS_PER_TURN = 2;
/** The fixed prompt and the tools' descriptions. */
const AGENT_PROMPT_TOKENS = 3000;
const OTHER_PROMPT_TOKENS = 800;
const OUTPUT_TOKENS = 400;

export type Players = Record<'main' | 'judge' | 'auditor' | 'grader', Pick<Model, 'name' | 'price'>>;

export interface Estimate extends Cost {
  scenes: number;
  /** The models that have no known price, and so are not in `usd`. */
  unpriced: string[];
}

export function costOf({ price }: Players['main'], calls: number, inputTokens: number): Cost {
  const usd = price?.({ inputTokens, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: OUTPUT_TOKENS }) ?? 0;
  return { calls, tokens: calls * (inputTokens + OUTPUT_TOKENS), usd: calls * usd };
}

export function estimateOf(scenes: readonly Scene[], instructions: string, players: Players): Estimate {
  const costs = scenes.flatMap(({ messages, results, followUps }) => {
    const turns = messages.length + followUps;
    const history = tokensOfText(JSON.stringify([messages, results])) + turns * OUTPUT_TOKENS;
    return [
      costOf(players.main, turns * AGENT_CALLS_PER_TURN, AGENT_PROMPT_TOKENS + tokensOfText(instructions) + history),
      costOf(players.judge, turns, OTHER_PROMPT_TOKENS + history),
      costOf(players.auditor, turns + followUps, OTHER_PROMPT_TOKENS + history),
      costOf(players.grader, 1, OTHER_PROMPT_TOKENS + history),
    ];
  });
  const unpriced = Object.values(players).flatMap(({ name, price }) => (price ? [] : name));
  return { scenes: scenes.length, ...totalOf(costs), unpriced: [...new Set(unpriced)] };
}
