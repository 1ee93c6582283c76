import { z } from 'zod';
import { KEEP } from '../review/keep-offer.js';
import { defineTool, type Tool } from '../tools/tool.js';
import type { TurnContext } from '../turns/context.js';
import type { Feature } from '../turns/feature.js';
import { SEARCH_KNOWLEDGE } from './manifests.js';

// The index, its stemmer and its readers are loaded only where a source is configured.

const search = z.strictObject({ query: z.string().trim().min(1).max(1000) });

const searchTool = (context: TurnContext): Tool =>
  defineTool({
    ...SEARCH_KNOWLEDGE,
    description:
      "Search the team's documents by keywords, in the documents' language. Do so before you answer anything that they might cover, and try other words if need be. After each claim, cite the passage that supports it by its mark, as in [S1], and write no list of sources. If no passage answers the question, say that the documents do not.",
    input: search,
    run: async ({ query }) => (await import('./citing.js')).findPassages(context, query),
  });

const hasSources = ({ agent }: TurnContext): boolean => agent.knowledge.length > 0;

export const knowledge: Feature = {
  tools: (context) => (hasSources(context) ? [searchTool(context)] : []),
  cite: async (context, candidate) =>
    hasSources(context) ? (await import('./citing.js')).lookUpMarks(context, candidate) : undefined,
  buttons: { [KEEP]: async (...pressed) => (await import('./keep.js')).answerKeepPress(...pressed) },
  runsWith: ['knowledge'],
  async run(services, signal) {
    if (Object.keys(services.config.knowledge).length > 0)
      await (await import('./syncer.js')).keepInSync(services, signal);
  },
};
