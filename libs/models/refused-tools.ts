import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../core/ids.js';
import { isRefusedRequest, type Metering, type ModelRequest, type ToolSpec } from './model.js';
import { plainSchema } from './plain-schema.js';

type Remedy = 'simplified' | 'left out';
/** What is done about each tool of one request that is not sent as it is. */
type Remedies = ReadonlyMap<ToolSpec, Remedy>;

/** A tool that a provider has refused as it is. */
export interface RefusedTool {
  tool: string;
  remedy: Remedy;
  /** The provider's words. */
  reason: string;
}

/** Runs `send` with the request, or with a form of it that the provider takes. `send` keeps `metering` up to date. */
export type ToolSparer = <Reply>(
  request: ModelRequest,
  metering: Metering,
  send: (request: ModelRequest) => Promise<Reply>,
) => Promise<Reply>;

const ABOUT_TOOLS = /schema|grammar|\btools?\b|\bfunctions?\b|function_?declarations|contains an invalid argument/i;
/** These are about the history, the reply's format or tools as such. No change to one tool would help. */
const ABOUT_OTHER_THINGS =
  /\b(messages|input|contents)[.[]\d|signature|\brole\b|tool.(calls?|calling|use|results?|choice)\b|function.(call|response)|not support (tools|function)|--jinja|response_format/i;
/** Gemini puts all functions into the first tool, and gives their position in it. */
const POSITION = /\btools[.[/](\d+)(?:\]?\.function_?declarations\[(\d+))?/gi;
/** Keywords that most providers refuse or handle badly, by which the likeliest tools are tried first. */
const UNUSUAL =
  /"(\$ref|\w+Of|not|if|const|pattern\w*|propertyNames|prefixItems|dependent\w+|unevaluated\w+|format)":/g;

const MAX_SIMPLIFIED_ALONE = 4;
const MAX_LEFT_OUT_ALONE = 8;
const MAX_TRIES = 40;

const keyOf = ({ name, schema }: ToolSpec): string => sha256(JSON.stringify([name, schema]));
const canSimplify = ({ schema }: ToolSpec): boolean => !isDeepStrictEqual(plainSchema(schema), schema);

const plus = (remedies: Remedies, tools: readonly ToolSpec[], remedy: Remedy): Remedies =>
  new Map([...remedies, ...tools.map((tool) => [tool, remedy] as const)]);

/** A refusal that points into a schema may quote any word from it. */
const mayBeAboutOneTool = (message: string): boolean =>
  message.search(POSITION) >= 0 ||
  /schema for (function|tool)/i.test(message) ||
  (ABOUT_TOOLS.test(message) && !ABOUT_OTHER_THINGS.test(message));

/** The tools that a refusal points at, by position or by name. */
function namedIn(message: string, sent: readonly ToolSpec[]): ToolSpec[] {
  const positions = [...message.matchAll(POSITION)].map(([, tool, inner = 0]) => Number(tool) + Number(inner));
  if (positions.length > 0) return sent.filter((_, position) => positions.includes(position));
  // A name that is an ordinary word counts only in quotes.
  const names = message.match(/(?<=['"`])[\w-]+(?=\\?['"`])|[\w-]*_[\w-]*/g);
  return sent.filter(({ name }) => names?.includes(name));
}

/** What to try when a refusal names no tool. Each guess changes as little as it can. */
function guesses(message: string, sent: readonly ToolSpec[], remedies: Remedies): Remedies[] {
  const said = message.toLowerCase();
  const suspicion = ({ schema }: ToolSpec): number =>
    [...JSON.stringify(schema).matchAll(UNUSUAL)].reduce(
      (sum, [, keyword = '']) => sum + (keyword.length > 3 && said.includes(keyword.toLowerCase()) ? 100 : 1),
      0,
    );
  // Among equals the last comes first, since tools from MCP servers follow the built-in ones.
  const suspects = sent.toReversed().sort((a, b) => suspicion(b) - suspicion(a));
  const complex = suspects.filter((tool) => !remedies.has(tool) && canSimplify(tool));
  return [
    ...complex.slice(0, MAX_SIMPLIFIED_ALONE).map((tool) => plus(remedies, [tool], 'simplified')),
    ...(complex.length > 1 ? [plus(remedies, complex, 'simplified')] : []),
    ...suspects.slice(0, MAX_LEFT_OUT_ALONE).map((tool) => plus(remedies, [tool], 'left out')),
  ];
}

function withRemedies(request: ModelRequest, remedies: Remedies): ModelRequest {
  const tools = request.tools
    .filter((tool) => remedies.get(tool) !== 'left out')
    .map((tool) => (remedies.has(tool) ? { ...tool, schema: plainSchema(tool.schema) } : tool));
  return { ...request, tools, withholdTools: request.withholdTools && tools.length > 0 };
}

export const describeRefusal = (model: string, { tool, remedy }: RefusedTool): string =>
  `${model} refused a request with the tool ${tool}, so ${remedy === 'simplified' ? 'it gets a simpler schema' : 'it is left out'}.`;

/**
 * Keeps a tool that the provider refuses from failing every request. The request is sent again with that tool's schema
 * simplified, and then without the tool. Only the last try is accepted, so the search costs no tokens. What worked is
 * reported once, and is remembered until the tool's schema changes.
 */
export function sparingRefusedTools(report: (refused: RefusedTool) => void): ToolSparer {
  const known = new Map<string, Remedy>();

  function remembered(tools: readonly ToolSpec[]): Remedies {
    const remedies = new Map<ToolSpec, Remedy>();
    for (const tool of known.size > 0 ? tools : []) {
      const remedy = known.get(keyOf(tool));
      if (remedy) remedies.set(tool, remedy);
    }
    return remedies;
  }

  function remember(remedies: Remedies, reason: string): void {
    for (const [tool, remedy] of remedies) {
      if (known.get(keyOf(tool)) === remedy) continue;
      known.set(keyOf(tool), remedy);
      report({ tool: tool.name, remedy, reason });
    }
  }

  return async (request, metering, send) => {
    let remedies = remembered(request.tools);
    let untried: Remedies[] | undefined;
    let reason: string | undefined;
    for (let tries = 1; ; tries++) {
      try {
        const reply = await send(withRemedies(request, remedies));
        if (reason) remember(remedies, reason);
        return reply;
      } catch (error) {
        if (!isRefusedRequest(error) || tries >= MAX_TRIES) throw error;
        const { message } = error;
        // Once the model has begun to write, its tools have been taken.
        if (metering.arrived?.textBytes || !mayBeAboutOneTool(message)) throw error;
        reason ??= message;
        const sent = request.tools.filter((tool) => remedies.get(tool) !== 'left out');
        const named = namedIn(message, sent);
        const simplifiable = named.filter((tool) => !remedies.has(tool) && canSimplify(tool));
        if (named.length > 0) {
          remedies = plus(plus(remedies, named, 'left out'), simplifiable, 'simplified');
          untried = undefined;
        } else {
          untried ??= guesses(message, sent, remedies);
          const guess = untried.shift();
          if (!guess) throw error;
          remedies = guess;
        }
      }
    }
  };
}
