import { isRefusedRequest } from '../model.js';
import type { Dialect } from './dialects.js';

type Change = (dialect: Dialect, match: RegExpExecArray) => Partial<Dialect>;

const omit =
  (parameter: string): Change =>
  ({ omits }) => ({ omits: [...omits, parameter] });

const NAMES_EFFORT = /reasoning.effort|think value|thinking.level|not support thinking/i;
const NAMED_PARAMETERS = [
  'stream_options',
  'prompt_cache_key',
  'cache_control',
  'tool_stream',
  'chat_template_kwargs',
  'thinking',
  'reasoning',
];

/** What servers say when they refuse a request, and the change that answers it. The smaller changes come first. */
const REMEDIES: [RegExp, Change][] = [
  [/missing.{0,20}thought.?signature/i, () => ({ signatures: 'required' })],
  [/extra_content/, () => ({ signatures: 'refused' })],
  [/reasoning_content.{0,40}(passed back|missing)|missing.{0,5}reasoning_content/i, () => ({ reasoning: 'required' })],
  [/tool.call.id.{0,200}length (of )?9/i, () => ({ shortCallIds: true })],
  [/role 'user' after role 'tool'|roles must alternate/i, () => ({ strictRoles: true })],
  [
    /max_(?:completion_)?tokens.{0,80}?(?:less than or equal to|at most|\[1,) ?`?([1-9]\d*)/,
    (_, [, limit]) => ({ maxOutputTokens: Number(limit) }),
  ],
  [/max_completion_tokens/, () => ({ limitField: 'max_completion_tokens' })],
  [/max_completion_tokens/, () => ({ limitField: 'max_tokens' })],
  [/function tools with reasoning_effort/i, () => ({ toolsWithoutReasoning: true })],
  [NAMES_EFFORT, () => ({ efforts: ['low', 'medium', 'high'] })],
  [NAMES_EFFORT, omit('reasoning_effort')],
  [/response.format|json_schema/i, omit('response_format')],
  [/tool_choice/, () => ({ noToolChoice: true })],
  [/\breasoning(_content|_details)?\b/, () => ({ reasoning: 'refused' })],
  ...NAMED_PARAMETERS.map((name): [RegExp, Change] => [new RegExp(`\\b${name}\\b`), omit(name)]),
];

const MAX_TRIES = 10;

/** The dialects that might answer a refusal, best first. */
const remediesFor = (message: string, dialect: Dialect): Dialect[] =>
  REMEDIES.flatMap(([says, change]) => {
    const match = says.exec(message);
    return match ? [{ ...dialect, ...change(dialect, match) }] : [];
  });

export type DialectSender = <Body>(
  write: (dialect: Dialect) => Body,
  post: (body: Body) => Promise<Response>,
) => Promise<Response>;

/**
 * Sends a request, and sends it again in another form when the server names something in it that it refuses. A change is
 * kept for later requests only once the server has accepted it.
 */
export function learningSender(initial: Dialect): DialectSender {
  let known = initial;
  return async (write, post) => {
    const refused = new Set<string>();
    for (let dialect = known; ; ) {
      const body = write(dialect);
      try {
        const response = await post(body);
        if (refused.size > 0) known = dialect;
        return response;
      } catch (error) {
        if (!isRefusedRequest(error)) throw error;
        refused.add(JSON.stringify(body));
        const next = remediesFor(error.message, dialect).find((each) => !refused.has(JSON.stringify(write(each))));
        if (!next || refused.size >= MAX_TRIES) throw error;
        dialect = next;
      }
    }
  };
}
