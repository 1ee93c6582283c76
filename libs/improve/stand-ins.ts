import { marksOf } from '../channels/formatter/format.js';
import type { Config } from '../config/config.js';
import type { JsonObject } from '../core/json.js';
import type { Citation } from '../core/passage.js';
import type { HookScope } from '../hooks/events.js';
import { citingOf, passageText } from '../knowledge/citing.js';
import { SEARCH_KNOWLEDGE } from '../knowledge/manifests.js';
import { offerTools } from '../tools/mcp/offer.js';
import { failed, said, type Tool, ToolFailure, type ToolResult } from '../tools/tool.js';
import type { Feature } from '../turns/feature.js';
import { SEND_MESSAGE } from '../turns/manifests.js';
import type { MadeUp } from './auditor.js';
import { HOUSEKEEPING, type Toolbox } from './toolbox.js';

/** `send_message` puts its text to the judge, and then into a chat that only records. */
const STAY_REAL = [...HOUSEKEEPING, SEND_MESSAGE.name];
/** A model takes longer to make up a result than most tools take to run. */
const TIMEOUT_MS = 120_000;

/** What the tools of one scene's conversation are answered from. */
export interface World {
  /** Its MCP tools, which have no server behind them. */
  remote: Tool[];
  /** What `search_knowledge` has given, for an answer to cite. */
  passages: Citation[];
  /** Rejects only with a `ToolFailure`, so that no effect is ever in doubt. */
  resultOf(tool: Tool, args: JsonObject, operationId: string, signal: AbortSignal): Promise<MadeUp>;
}

/** By chat. A sub-agent has the chat of its parent. */
export type Worlds = Map<string, World>;

/** Only their names are known, so each takes any arguments. */
export async function remoteTools({ mcp }: Pick<Config, 'mcp'>, toolbox: Toolbox): Promise<Tool[]> {
  const noServer = (): Promise<never> => Promise.reject(new ToolFailure('There is no server.'));
  const offers = Object.entries(mcp).map(([server, config]) => {
    const listed = toolbox.flatMap(({ remote }) =>
      remote?.server === server ? { name: remote.tool, inputSchema: { type: 'object' } } : [],
    );
    return offerTools(server, config, listed, noServer);
  });
  return (await Promise.all(offers)).flatMap(({ tools }) => tools);
}

function asResult({ passages }: World, tool: Tool, { text, isError }: MadeUp): ToolResult {
  if (isError) return failed(text);
  if (tool.name !== SEARCH_KNOWLEDGE.name) return said(text);
  const number = passages.length + 1;
  const passage = {
    number,
    key: String(number),
    source: 'documents',
    document: `document-${number}`,
    titles: [],
    text,
  };
  passages.push(passage);
  return said(passageText(passage));
}

/** Keeps a tool's manifest, description and check of arguments, and nothing of what it does. */
const standInFor = (world: World, tool: Tool): Tool => ({
  ...tool,
  timeoutMs: TIMEOUT_MS,
  bind(input) {
    const call = tool.bind(input);
    if ('problem' in call) return call;
    const { args } = call;
    return {
      args,
      lock: () => undefined,
      run: async ({ operationId }, signal) =>
        asResult(world, tool, await world.resultOf(tool, args, operationId, signal)),
    };
  },
});

/** An engine's `standIn`. A turn that has outlived its scene gets no tool at all. */
export const standInsOf =
  (worlds: Worlds) =>
  (tools: Tool[], { asker }: HookScope): Tool[] => {
    const world = worlds.get(asker.address.chat);
    if (!world) return [];
    return [...tools, ...world.remote].map((tool) => (STAY_REAL.includes(tool.name) ? tool : standInFor(world, tool)));
  };

/** Traces an answer's marks to the made-up passages, since nothing is indexed. */
export const madeUpCitations = (worlds: Worlds): Feature => ({
  async cite({ agent, claim, scope }, candidate) {
    if (agent.knowledge.length === 0) return undefined;
    const marks = await marksOf(candidate, claim);
    const passages = worlds.get(scope.asker.address.chat)?.passages ?? [];
    const cited = marks.flatMap((mark) => passages.find(({ number }) => number === mark) ?? []);
    return citingOf(marks, cited);
  },
});
