import { z } from 'zod';
import { isSummary } from '../agent/compaction.js';
import type { OpenTurn } from '../agent/state.js';
import { observationsOf } from '../agent/transcript.js';
import { derivedId } from '../core/ids.js';
import { folded } from '../core/scripts.js';
import { clip, head } from '../core/text.js';
import { findExchanges } from '../store/exchanges.js';
import type { MemoryScope } from '../store/memories.js';
import { findMemories, forgetMemory, hasOwnMemories, saveMemory } from '../store/memories.js';
import type { ToolResult } from '../store/records.js';
import type { Tool } from '../tools/tool.js';
import { defineTool, said, ToolFailure } from '../tools/tool.js';
import { audienceIn, audiencesOf } from '../turns/audience.js';
import type { TurnContext } from '../turns/context.js';
import { MEMORY_ID, MEMORY_ID_LENGTH } from './id.js';
import { FORGET_MEMORY, SAVE_MEMORY, SEARCH_HISTORY, SEARCH_MEMORY } from './manifests.js';
import { indexTerms, queryTerms } from './terms.js';

const MAX_MEMORY_CHARACTERS = 1000;
const MAX_MEMORIES = 500;
const MEMORIES_FOUND = 15;
const EXCHANGES_FOUND = 8;
const EXCERPT_CHARACTERS = 600;

const newMemory = z.strictObject({ text: z.string().trim().min(1).max(MAX_MEMORY_CHARACTERS) });
const oneMemory = z.strictObject({ id: z.string().regex(MEMORY_ID) });

const search = z.strictObject({ query: z.string().max(500) });

const found = (rows: readonly object[]): ToolResult =>
  said(rows.map((row) => JSON.stringify(row)).join('\n') || 'Nothing matches in this chat. Try other words.');

/** The part of a text around the longest term that it holds. */
function excerpt(text: string, terms: readonly string[]): string {
  if (text.length <= EXCERPT_CHARACTERS) return text;
  const plain = folded(text);
  const [term = ''] = terms.filter((each) => plain.includes(each)).sort((a, b) => b.length - a.length);
  const skipped = head(text, Math.max(0, plain.indexOf(term) - EXCERPT_CHARACTERS / 3)).length;
  return (skipped > 0 ? '…' : '') + clip(text.slice(skipped), EXCERPT_CHARACTERS);
}

const scopeOf = ({ opening }: OpenTurn): MemoryScope => ({
  audiences: audiencesOf(opening.asker),
  agent: opening.agent,
});

/** Whether the turn has seen something that another agent could not have got, and that a memory might repeat. */
async function hasSeenAgentsOwn({ claim, turn, history }: TurnContext): Promise<boolean> {
  const { messages } = history();
  if (messages.some((message) => isSummary(message) && message.visibleTo)) return true;
  const used = new Set(observationsOf(messages).map(({ tool }) => tool));
  for (const { name } of [SAVE_MEMORY, FORGET_MEMORY, SEARCH_HISTORY]) used.delete(name);
  const hasSearched = used.delete(SEARCH_MEMORY.name);
  return used.size > 0 || (hasSearched && (await hasOwnMemories(claim.store, scopeOf(turn))));
}

const saveTool = (context: TurnContext): Tool =>
  defineTool({
    ...SAVE_MEMORY,
    description: 'Remember one lasting fact for later conversations in this chat.',
    repeatable: true,
    input: newMemory,
    async run({ text: given }, { operationId }) {
      const { claim, turn } = context;
      const { store, sessionId } = claim;
      if (turn.progress.personalTo !== undefined) {
        throw new ToolFailure('This conversation holds personal data, so nothing can be saved from it until !new.');
      }
      const { id: turnId, asker } = turn.opening;
      const id = derivedId(operationId, 'memory').slice(0, MEMORY_ID_LENGTH);
      const text = claim.redact(given);
      const audience = await audienceIn(store, sessionId, asker);
      const agent = (await hasSeenAgentsOwn(context)) ? turn.opening.agent : undefined;
      const memory = { id, audience, asker, sessionId, turnId, agent, text, terms: indexTerms(text) };
      if (await saveMemory(store, memory, MAX_MEMORIES))
        return said(`Saved as ${id}. It lasts if your answer is sent.`);
      throw new ToolFailure(`This chat has its limit of ${MAX_MEMORIES} memories. One must be forgotten first.`);
    },
  });

const forgetTool = ({ claim, turn }: TurnContext): Tool =>
  defineTool({
    ...FORGET_MEMORY,
    description: 'Delete a memory, by its id from search_memory.',
    repeatable: true,
    input: oneMemory,
    async run({ id }) {
      if (await forgetMemory(claim.store, scopeOf(turn), id, turn.opening.id))
        return said(`Memory ${id} is deleted, for good if your answer is sent.`);
      throw new ToolFailure(`This chat has no memory ${id}, or no longer.`);
    },
  });

const searchTool = ({ claim, turn }: TurnContext): Tool =>
  defineTool({
    ...SEARCH_MEMORY,
    description: 'Search facts saved in this chat. "" lists the latest.',
    input: search,
    async run({ query }) {
      const terms = query.trim() === '' ? undefined : queryTerms(query);
      const recall = { ...scopeOf(turn), terms, turnId: turn.opening.id, limit: MEMORIES_FOUND };
      return found(await findMemories(claim.store, recall));
    },
  });

const historyTool = ({ claim, turn }: TurnContext): Tool =>
  defineTool({
    ...SEARCH_HISTORY,
    description: "Search this chat's earlier conversations.",
    input: search,
    async run({ query }) {
      const terms = queryTerms(query);
      const exchanges = await findExchanges(claim.store, audiencesOf(turn.opening.asker), terms, EXCHANGES_FOUND);
      return found(
        exchanges.map((each) => ({
          ...each,
          request: excerpt(each.request, terms),
          answer: excerpt(each.answer, terms),
        })),
      );
    },
  });

/** Memory reaches a model only as the result of a call, so the prompt's prefix never changes with it. */
export const memoryTools = (context: TurnContext): Tool[] =>
  [saveTool, forgetTool, searchTool, historyTool].map((tool) => tool(context));
