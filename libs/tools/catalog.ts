// What the model is shown in place of MCP tools that are too many to describe in every request: their names, a tool
// that looks them up and a tool that calls them. That list stays the same whatever is looked up, so the cache holds.
import { z } from 'zod';
import type { Json } from '../core/json.js';
import { clip } from '../core/text.js';
import { toolManifest } from '../core/tool-manifest.js';
import type { ToolSpec } from '../models/model.js';
import { defineTool, said, type Tool, ToolFailure } from './tool.js';

/** With the built-in tools, this stays under the 128 that OpenAI takes in one request. */
export const MAX_DESCRIBED_TOOLS = 100;
export const MAX_DESCRIBED_CHARACTERS = 40_000;
const NAMES_CHARACTERS = 9000;
const SCHEMAS_PER_SEARCH = 5;
const NAMES_PER_SEARCH = 30;
const SEARCHED_CHARACTERS = 1000;
const NAME_WEIGHT = 3;

const FIND_TOOLS = toolManifest({ name: 'find_tools', effect: 'read', inherited: false });
const CALL_TOOL = toolManifest({ name: 'call_tool', effect: 'read', inherited: false });

const search = z.object({ query: z.string().min(1).max(1000).describe('Names of tools, or words for what you need') });
const wrappedCall = z.strictObject({ name: z.string(), arguments: z.looseObject({}).optional() });
const writtenCall = z.strictObject({ name: z.string(), arguments: z.json().optional() });

export const specOf = ({ name, description, schema }: ToolSpec): ToolSpec => ({ name, description, schema });

export const needsCatalog = (tools: readonly Tool[]): boolean =>
  tools.length > MAX_DESCRIBED_TOOLS || JSON.stringify(tools.map(specOf)).length > MAX_DESCRIBED_CHARACTERS;

/** Some models write a nested object as a string of JSON. */
function decoded(value: Json): Json {
  try {
    return typeof value === 'string' ? z.json().parse(JSON.parse(value)) : value;
  } catch {
    return value;
  }
}

/**
 * The call that a `call_tool` stands for. Any other is returned as it is. The history keeps what the model wrote, and
 * whoever acts on a call or judges it reads it through this.
 */
export function unwrapCall<Call extends { name: string; input: Json }>(call: Call): Call {
  const written = call.name === CALL_TOOL.name ? writtenCall.safeParse(call.input).data : undefined;
  return written ? { ...call, name: written.name, input: decoded(written.arguments ?? {}) } : call;
}

const prefixOf = ({ server }: Tool): string => `${server?.name}__`;
const shortName = (tool: Tool): string => tool.name.replace(prefixOf(tool), '');

/** A line for each server. Those with few tools come first, and leave the room that they do not need to the rest. */
function listNames(tools: readonly Tool[]): string {
  const servers = [...new Set(tools.map(prefixOf))]
    .map((prefix) => ({ prefix, names: tools.filter((tool) => prefixOf(tool) === prefix).map(shortName) }))
    .sort((a, b) => a.names.length - b.names.length);
  let room = NAMES_CHARACTERS;
  const lines = servers.map(({ prefix, names }, position) => {
    const share = room / (servers.length - position);
    let line = `${prefix}:`;
    for (const [listed, name] of names.entries()) {
      const fits = line.length + name.length < share;
      line += fits ? ` ${name}` : ` (and ${names.length - listed} more)`;
      if (!fits) break;
    }
    room -= line.length;
    return line;
  });
  return lines.join('\n');
}

/** Best first. A word counts for more in a name than in a description, and the more the fewer tools have it. */
function rank(tools: readonly Tool[], query: string): Tool[] {
  const words = query.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').match(/[\p{L}\p{N}]+/gu) ?? [];
  const stems = new Set(words.map((word) => word.toLowerCase().replace(/(?<=...)(ies|es|s)$/, '')));
  const candidates = tools.map((tool) => ({
    tool,
    name: (tool.fullName ?? tool.name).toLowerCase(),
    description: tool.description.slice(0, SEARCHED_CHARACTERS).toLowerCase(),
    score: 0,
  }));
  for (const stem of [...stems].slice(0, 32)) {
    const having = candidates.filter(({ name, description }) => name.includes(stem) || description.includes(stem));
    const rarity = Math.log(1 + candidates.length / having.length);
    for (const each of having) each.score += rarity * (each.name.includes(stem) ? NAME_WEIGHT : 1);
  }
  return candidates
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.name.length - b.name.length)
    .map(({ tool }) => tool);
}

function lookUp(tools: readonly Tool[], query: string): string {
  const asked = query.split(/[\s,]+/).filter(Boolean);
  const namesOf = (tool: Tool): (string | undefined)[] => [tool.name, tool.fullName, shortName(tool)];
  const named = tools.filter((tool) => namesOf(tool).some((name) => name && asked.includes(name)));
  const onlyNames = asked.every((word) => named.some((tool) => namesOf(tool).includes(word)));
  const found = onlyNames ? named : rank(tools, query);
  if (found.length === 0) return `No tool matches ${JSON.stringify(clip(query, 100))}. Try other words, in English.`;
  const others = found.slice(SCHEMAS_PER_SEARCH, SCHEMAS_PER_SEARCH + NAMES_PER_SEARCH).map(({ name }) => name);
  return [
    ...found.slice(0, SCHEMAS_PER_SEARCH).map((tool) => JSON.stringify(specOf(tool))),
    ...(others.length > 0 ? [`These match too: ${others.join(' ')}`] : []),
  ].join('\n');
}

/** The two tools that stand for these. They reach no tool that is not among them, or that the policy would not let run. */
export const catalogTools = (tools: readonly Tool[]): Tool[] => [
  defineTool({
    ...FIND_TOOLS,
    description: `Get the descriptions and schemas of more tools, to use with call_tool. A name starts with its server's prefix.\n${listNames(tools)}`,
    input: search,
    run: async ({ query }) => said(lookUp(tools, query)),
  }),
  defineTool({
    ...CALL_TOOL,
    description: 'Call a tool by its full name, once find_tools has given you its schema.',
    input: wrappedCall,
    // `unwrapCall` has replaced every call but one in which call_tool names itself.
    run: () => Promise.reject(new ToolFailure('Give call_tool the name of the tool that you want to run.')),
  }),
];
